// Kernels' arguments, their tuning, and the disk cache of programs.
#include "device/kernels/kernel.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "circular_buffer/staging.h"
#include "pinfeed/circular_buffer.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/throws.h"

namespace pinfeed::test::kernels {
namespace {

namespace fs = std::filesystem;
using detail::Kernel;
using detail::Written;
using Words = std::vector<std::uint32_t>;

// No multiple of any group size.
constexpr std::uint32_t kWords = 5003;

/// It updates `sum` in place, so every extra run shows.
std::string source(const std::string& sign = "+") {
  return R"(KERNEL void add(GLOBAL const uint* term, GLOBAL uint* sum, uint factor, uint count) {
    const uint i = GROUP_X * GROUP_SIZE + ITEM;
    if (i < count) sum[i] )" +
         sign + "= factor * term[i];\n}";
}

Words multiples(std::uint32_t factor) {
  Words words(kWords);
  for (std::uint32_t i = 0; i < kWords; ++i) words[i] = i * factor;
  return words;
}

/// The real back end as a new process finds it, with no program built. It counts its work.
struct CountingBackend : detail::Backend {
  explicit CountingBackend(Backend& wrapped) : real(wrapped), facts(real.info()) {}

  const DeviceInfo& info() const override { return facts; }
  void* handle() const override { return real.handle(); }
  std::unique_ptr<detail::Memory> allocate(detail::MemoryKind kind, std::size_t bytes) override {
    return real.allocate(kind, bytes);
  }
  std::shared_ptr<detail::Stream> new_stream() override { return real.new_stream(); }
  std::string compile_options() const override { return options; }
  std::shared_ptr<detail::Program> compile(const std::string& text) override {
    ++compiles;
    return real.compile(text);
  }
  std::shared_ptr<detail::Program> load(const std::string& binary) override {
    if (refuses_binaries) throw DeviceError("invalid binary");
    return real.load(binary);
  }

  Backend& real;
  DeviceInfo facts;
  std::string options = real.compile_options();
  bool refuses_binaries = false;
  int compiles = 0;
};

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment between tests
class Programs : public OnRoute {
 protected:
  Programs() {
    if (const char* value = std::getenv("PINFEED_CACHE")) cache_before_ = value;
    std::string pattern = fs::temp_directory_path() / "pinfeed-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    cache = pattern;
    use_cache(cache);
  }
  ~Programs() override {
    use_cache(cache_before_);  // empty means unset
    fs::remove_all(cache);
  }
  static void use_cache(const fs::path& folder) { setenv("PINFEED_CACHE", folder.c_str(), 1); }

  void SetUp() override {
    if (device.is_host()) GTEST_SKIP() << "the host runs no kernels";
  }

  Tensor tensor_of(const Words& words) const {
    Tensor tensor(device, {{kWords}, DType::int32});
    std::ranges::copy(words, tensor.host_as<std::uint32_t>(Access::write).begin());
    return tensor;
  }

  void add(Kernel& kernel, const detail::Memory& term, const Tensor& sum, int factor) const {
    kernel.launch(device, {kWords}, term, Written{sum.memory(Access::read_write)}, factor, kWords);
  }

  /// What `kernel` makes of a sum of 7i and a term of 2 times i.
  Words result(Kernel& kernel) const {
    const Tensor term = tensor_of(multiples(1));
    const Tensor sum = tensor_of(multiples(7));
    add(kernel, term.memory(Access::read), sum, 2);
    return values<std::uint32_t>(sum);
  }

  /// Builds and checks the program as a new process would, and says how often it was compiled.
  int compiles(const std::string& sign = "+",
               const std::function<void(CountingBackend&)>& change = {}) const {
    const auto backend = std::make_shared<CountingBackend>(device.backend());
    if (change) change(*backend);
    Kernel kernel(detail::build_program({backend, backend->new_stream()}, source(sign)), "add");
    EXPECT_EQ(result(kernel), multiples(sign == "+" ? 9 : 5));
    return backend->compiles;
  }

  std::vector<fs::path> entries(const char* shelf) const {
    std::error_code missing;
    return {fs::directory_iterator(cache / shelf, missing), fs::directory_iterator()};
  }

  fs::path cache;

 private:
  std::string cache_before_;
};
// NOLINTEND(concurrency-mt-unsafe)
INSTANTIATE_TEST_SUITE_P(, Programs, testing::ValuesIn(best_routes()), route_name);

TEST_P(Programs, ASecondProcessCompilesNothing) {
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(compiles(), 0);
  EXPECT_EQ(entries("kernels").size(), 1U);
}

TEST_P(Programs, TheCacheIsKeyedBySourceOptionsDeviceAndDriver) {
  EXPECT_EQ(compiles("+"), 1);
  EXPECT_EQ(compiles("-"), 1);
  EXPECT_EQ(compiles("+", [](auto& backend) { backend.options += " -O1"; }), 1);
  EXPECT_EQ(compiles("+", [](auto& backend) { backend.facts.name += " II"; }), 1);
  EXPECT_EQ(compiles("+", [](auto& backend) { backend.facts.driver += ".1"; }), 1);
  EXPECT_EQ(compiles("+") + compiles("-"), 0);
}

TEST_P(Programs, ADamagedCacheEntryIsReplaced) {
  compiles();
  const fs::path entry = entries("kernels").at(0);
  const auto flip_a_bit = [&] {
    std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(-100, std::ios::end).peek();
    file.seekp(-100, std::ios::end).put(static_cast<char>(byte ^ 1));
  };
  for (const auto& damage : std::vector<std::function<void()>>{
           flip_a_bit, [&] { fs::resize_file(entry, fs::file_size(entry) - 1); },
           [&] { fs::resize_file(entry, 0); }}) {
    damage();
    EXPECT_EQ(compiles(), 1);
    EXPECT_EQ(compiles(), 0);
  }
}

TEST_P(Programs, ACachedBinaryThatTheDriverRefusesIsCompiledAgain) {
  compiles();
  EXPECT_EQ(compiles("+", [](auto& backend) { backend.refuses_binaries = true; }), 1);
}

TEST_P(Programs, AnUnwritableCacheCostsOnlyTime) {
  std::ofstream(cache / "file") << "in the way";  // permissions would not stop root
  use_cache(cache / "file" / "cache");
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(compiles(), 1);
}

TEST_P(Programs, ACompileErrorQuotesTheCompilerAndIsNotCached) {
  EXPECT_TRUE(throws<DeviceError>("no_such_name", [&] {
    detail::build_program(device, "KERNEL void wrong(GLOBAL uint* out) { *out = no_such_name; }");
  }));
  EXPECT_TRUE(entries("kernels").empty());
}

TEST_P(Programs, OnlyChangedArgumentsAreBound) {
  Kernel kernel(detail::build_program(device, source()), "add");
  const Tensor ones = tensor_of(multiples(1));
  const Tensor hundreds = tensor_of(multiples(100));
  const Tensor sum = tensor_of(multiples(0));
  const auto binds = [&](const Tensor& term, int factor) {
    const std::size_t before = kernel.binds();
    add(kernel, term.memory(Access::read), sum, factor);
    return kernel.binds() - before;
  };
  EXPECT_EQ(binds(ones, 1), 4U);
  EXPECT_EQ(binds(ones, 1), 0U);
  EXPECT_EQ(binds(ones, 3), 1U);
  EXPECT_EQ(binds(hundreds, 3), 1U);
  EXPECT_EQ(binds(ones, 2), 2U);
  EXPECT_EQ(values<std::uint32_t>(sum), multiples(1 + 1 + 3 + 300 + 2));
}

TEST_P(Programs, ANewBufferIsBoundEvenIfItGetsAFreedOnesHandle) {
  Kernel kernel(detail::build_program(device, source()), "add");
  for (std::size_t launch = 0; launch < 4; ++launch) {
    EXPECT_EQ(result(kernel), multiples(9));
    EXPECT_EQ(kernel.binds(), 4 + 2 * launch);
  }
}

TEST_P(Programs, TuningNeverChangesAResultAndIsRemembered) {
  const auto program = detail::build_program(device, source());
  for (const Tuning tuning : {Tuning::off, Tuning::fast, Tuning::wide}) {
    BufferPool pool(device);
    Kernel first(program, "add", 256);
    first.enable_tuning(tuning, pool);
    EXPECT_EQ(result(first), multiples(9));
    const std::size_t snapshots = pool.usage().allocations;
    EXPECT_EQ(snapshots, tuning == Tuning::off ? 0U : 1U);
    EXPECT_EQ(pool.usage().total_bytes(), 0U);

    Kernel second(program, "add", 256);
    second.enable_tuning(tuning, pool);
    EXPECT_EQ(result(second), multiples(9));
    EXPECT_EQ(second.group_size(), first.group_size());
    EXPECT_EQ(pool.usage().allocations, snapshots) << "it was replayed again";
  }
  EXPECT_EQ(entries("tuning").size(), 2U);
}

TEST_P(Programs, TuningGivesWayWhenThereIsNoRoomToReplay) {
  BufferPool pool(device, {.max_bytes = 16});
  Kernel kernel(detail::build_program(device, source()), "add");
  kernel.enable_tuning(Tuning::fast, pool);
  EXPECT_EQ(result(kernel), multiples(9));
  EXPECT_TRUE(entries("tuning").empty());
}

using SlotPrograms = Programs;
INSTANTIATE_TEST_SUITE_P(, SlotPrograms, testing::ValuesIn(every_route()), route_name);

TEST_P(SlotPrograms, ReadWhatWasWrittenToEachSlot) {
  Kernel kernel(detail::build_program(device, source()), "add");
  const Tensor sum = tensor_of(multiples(0));
  CircularBuffer ring(device, {sizeof(std::uint32_t) * kWords, 2, transfer});
  for (std::uint32_t turn = 1; turn <= 10; ++turn) {
    WriteLease slot = ring.acquire().value();
    const Words words = multiples(turn * turn);
    std::ranges::copy(std::as_bytes(std::span(words)), slot.bytes().begin());
    slot.commit();
    add(kernel, ring.read().value().staging().memory(), sum, 1);
  }
  EXPECT_EQ(values<std::uint32_t>(sum), multiples(385));  // the first ten squares
}

}  // namespace
}  // namespace pinfeed::test::kernels
