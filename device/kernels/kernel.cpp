#include "device/kernels/kernel.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/arithmetic.h"

namespace pinfeed::detail {

Kernel::Kernel(std::shared_ptr<const BuiltProgram> program, std::string name,
               std::size_t largest_group)
    : program_(std::move(program)),
      name_(std::move(name)),
      entry_(program_->program->entry(name_)),
      largest_group_(std::bit_floor(std::min(largest_group, entry_->max_group_size()))),
      group_size_(std::min<std::size_t>(largest_group_, 256)) {}

void Kernel::enable_tuning(Tuning tuning, BufferPool& pool) {
  // A CPU's driver compiles anew for each group size, and the sizes hardly differ there.
  const Tuning usual = pool.device().info().is_gpu ? Tuning::fast : Tuning::off;
  tuning_ = tuning == Tuning::automatic ? usual : tuning;
  pool_ = &pool;
}

void Kernel::bind(std::initializer_list<Argument> arguments) {
  const std::vector<Argument> before = std::exchange(bound_, {});  // nothing is known if one fails
  unsigned index = 0;
  for (const Argument& argument : arguments) {
    if (index >= before.size() || before[index].identity != argument.identity) {
      if (argument.memory != nullptr) {
        entry_->bind(index, *argument.memory);
      } else {
        entry_->bind(index, static_cast<std::uint32_t>(argument.identity));
      }
      ++binds_;
    }
    ++index;
  }
  bound_ = arguments;
}

void Kernel::run(const Device& queue, Work work) {
  if (work.items == 0 || work.rows == 0) return;
  if (tuning_ != Tuning::off) tune(queue, work, std::exchange(tuning_, Tuning::off));
  enqueue(queue.stream(), work, group_size_);
}

void Kernel::enqueue(Stream& stream, Work work, std::size_t group_size) {
  stream.launch(*entry_,
                {group_size, work.items_are_groups ? work.items : divide_up(work.items, group_size),
                 work.rows});
}

}  // namespace pinfeed::detail
