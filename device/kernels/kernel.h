#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "device/kernels/program.h"
#include "pinfeed/buffer_pool.h"

namespace pinfeed::detail {

/// Marks an argument as a buffer that the kernel writes.
struct Written {
  Memory& memory;
};

/// How much a launch covers. Work-items past `items` must do no harm.
struct Work {
  std::size_t items;  ///< along x; they are rounded up to whole groups
  std::size_t rows = 1;
  bool items_are_groups = false;

  /// For a kernel in which a work-group of any size has a fixed share of the work.
  static Work groups(std::size_t count) { return {count, 1, true}; }
};

/// A kernel and the arguments that are bound to it. One thread uses it at a time.
class Kernel {
 public:
  /// The kernel gives the same result at any power-of-two group size up to `largest_group`.
  Kernel(std::shared_ptr<const BuiltProgram> program, std::string name,
         std::size_t largest_group = 1024);

  /// Has the first launch choose the group size by measuring, with scratch from `pool`.
  void enable_tuning(Tuning tuning, BufferPool& pool);
  std::size_t group_size() const { return group_size_; }
  /// How many arguments have been set in the driver, for tests.
  std::size_t binds() const { return binds_; }

  /// Arguments are Memory, Written, or integers that fit 32 bits. Only those that differ from the
  /// last launch's are set again.
  template <class... Arguments>
  void launch(const Device& queue, Work work, const Arguments&... arguments) {
    bind({Argument(arguments)...});
    run(queue, work);
  }

 private:
  struct Argument {
    Argument(const Memory& read) : identity(read.serial()), memory(&read) {}
    Argument(Written out)
        : identity(out.memory.serial()), memory(&out.memory), written(&out.memory) {}
    Argument(std::uint64_t value) : identity(static_cast<std::uint32_t>(value)) {}

    std::uint64_t identity;
    const Memory* memory = nullptr;  // both are valid only during launch()
    Memory* written = nullptr;
  };

  void bind(std::initializer_list<Argument> arguments);
  void run(const Device& queue, Work work);
  void enqueue(Stream& stream, Work work, std::size_t group_size);
  /// In tuning.cpp.
  void tune(const Device& queue, Work work, Tuning tuning);

  std::shared_ptr<const BuiltProgram> program_;
  std::string name_;
  std::unique_ptr<Entry> entry_;
  std::size_t largest_group_;
  std::size_t group_size_;
  std::vector<Argument> bound_;
  std::size_t binds_ = 0;
  Tuning tuning_ = Tuning::off;  // off again once it is done
  BufferPool* pool_ = nullptr;
};

}  // namespace pinfeed::detail
