#include "pinfeed/buffer_pool.h"

#include <chrono>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "pinfeed/error.h"
#include "pinfeed/tensor.h"
#include "tests/support/devices.h"
#include "tests/support/memory_source.h"
#include "tests/support/opencl.h"

namespace pinfeed::test {
namespace {

constexpr std::size_t unit = 1 << 16;

using Pool = OnRoute;
INSTANTIATE_TEST_SUITE_P(, Pool, testing::ValuesIn(best_routes()), route_name);

TEST_P(Pool, RecyclesOnlyWhatWasGivenBack) {
  BufferPool pool(device);
  const Buffer kept = pool.acquire(unit);
  void* returned = pool.acquire(unit).handle();
  EXPECT_NE(returned, kept.handle());
  device.finish();  // a pool would rather grow than queue behind a buffer's last reader
  EXPECT_EQ(pool.acquire(unit).handle(), returned);
  EXPECT_EQ(pool.usage().allocations, 2U);
}

TEST_P(Pool, PicksTheSmallestBufferThatFits) {
  BufferPool pool(device);
  for (const std::size_t units : {7, 3, 5, 6}) pool.acquire({.bytes = units * unit, .fresh = true});
  device.finish();
  EXPECT_EQ(pool.acquire(4 * unit).size(), 5 * unit);
  EXPECT_EQ(pool.usage().allocations, 4U);
}

TEST_P(Pool, WastesNoMoreThanItsOptionsAllow) {
  BufferPool pool(device, {.max_waste = 0.25});
  pool.acquire(8 * unit);
  device.finish();
  EXPECT_EQ(pool.acquire(6 * unit).size(), 8 * unit);
  device.finish();
  EXPECT_LT(pool.acquire(5 * unit).size(), 8 * unit);
}

TEST_P(Pool, AccountsForEveryByte) {
  BufferPool pool(device);
  const Buffer lasting = pool.acquire(unit);
  const Buffer scratch = pool.acquire({.bytes = 2 * unit, .lifetime = Lifetime::scratch});
  pool.acquire(4 * unit);
  EXPECT_EQ(pool.usage().lasting_bytes, unit);
  EXPECT_EQ(pool.usage().scratch_bytes, 2 * unit);
  EXPECT_EQ(pool.usage().idle_bytes, 4 * unit);
  pool.trim();
  EXPECT_EQ(pool.usage().total_bytes(), 3 * unit);
  EXPECT_EQ(pool.usage().peak_bytes, 7 * unit);
}

TEST_P(Pool, FreesIdleBuffersBeforeItRefuses) {
  BufferPool pool(device, {.max_bytes = 4 * unit});
  pool.acquire(2 * unit);
  const Buffer large = pool.acquire(3 * unit);
  EXPECT_THROW(pool.acquire(2 * unit), DeviceError);
  EXPECT_EQ(pool.usage().total_bytes(), 3 * unit);
  EXPECT_LE(pool.usage().peak_bytes, 4 * unit);
}

TEST_P(Pool, AssigningOverABufferGivesItBack) {
  BufferPool pool(device);
  Buffer buffer = pool.acquire(unit);
  buffer = pool.acquire(4 * unit);
  EXPECT_EQ(pool.usage().idle_bytes, unit);
  EXPECT_EQ(pool.usage().lasting_bytes, 4 * unit);
}

TEST_P(Pool, ABufferThatWasMovedFromSaysSo) {
  BufferPool pool(device);
  std::optional<Buffer> buffer = pool.acquire(unit);
  const Buffer taken = std::move(*buffer);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_THROW(buffer->record_use(device), std::logic_error);
}

TEST_P(Pool, ItsMemoryOutlivesIt) {
  std::optional<BufferPool> pool(device);
  const Tensor tensor(*pool, {{100}, DType::uint8});
  pool.reset();
  for (std::byte& byte : tensor.host(Access::write)) byte = std::byte{9};
  tensor.handle(Access::read_write);
  EXPECT_EQ(values(tensor), Bytes(100, 9));
}

TEST_P(Pool, ARecycledBufferWaitsForItsLastReaderButTheCallerDoesNot) {
  if (!on_opencl()) GTEST_SKIP() << "only an OpenCL queue can be held back";
  const Device other = device.with_new_queue();
  for (const bool own_queue_reads : {false, true}) {
    const Device& reader = own_queue_reads ? device : other;
    const Device& writer = own_queue_reads ? other : device;
    BufferPool pool(device, {.max_bytes = unit});
    std::optional<Buffer> buffer = pool.acquire(unit);
    queue_fill(device, buffer->handle(), unit, 1);
    device.finish();

    Bytes seen(unit);
    Gate gate(reader);
    queue_read(reader, buffer->handle(), seen);
    if (!own_queue_reads) buffer->record_use(reader);
    buffer.reset();

    buffer = pool.acquire({.bytes = unit, .queue = &writer});
    queue_fill(writer, buffer->handle(), unit, 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    gate.open();
    reader.finish();
    writer.finish();
    EXPECT_EQ(pool.usage().allocations, 1U);
    EXPECT_TRUE(seen == Bytes(unit, 1)) << "own queue reads: " << own_queue_reads;
  }
}

TEST_P(Pool, BalancesItsBooksUnderManyThreads) {
  BufferPool pool(device);
  {
    std::vector<std::jthread> threads(4);
    unsigned seed = 0;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&pool, random = std::mt19937(++seed)]() mutable {
        for (int i = 0; i < 200; ++i) {
          const std::size_t bytes = 1 + random() % unit;
          EXPECT_GE(pool.acquire(bytes).size(), bytes);
          if (random() % 32 == 0) pool.trim();
        }
      });
    }
  }
  pool.trim();
  EXPECT_EQ(pool.usage().total_bytes(), 0U);
}

}  // namespace
}  // namespace pinfeed::test
