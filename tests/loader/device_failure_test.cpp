// A failure at each device call in turn.
#include <map>
#include <string>

#include "pinfeed/pinfeed.h"
#include "tests/support/devices.h"
#include "tests/support/failing_device.h"
#include "tests/support/memory_source.h"

namespace pinfeed::test {
namespace {

class DeviceFailure : public OnRoute {
 protected:
  /// Each batch's pixels, by its first index.
  using Batches = std::map<std::int64_t, Bytes>;

  DeviceFailure() {
    Bytes& damaged = source->files[3];  // so that a repair's calls fail too
    damaged.erase(damaged.begin() + 700, damaged.end() - 50);
    Loader on_host = make(Device(), Transfer::automatic);
    for (const Batch& batch : on_host) expected.insert(contents(batch));
  }

  Loader make(const Device& on, Transfer by) const {
    return {source,
            {RandomResizedCrop{8}},
            {.batch_size = 2,
             .fields = {"image", "index"},
             .device = on,
             .decode = on.is_host() ? Decode::host : Decode::device,
             .transfer = by,
             .tuning = Tuning::off,
             .threads = 1,
             .depth = 1}};
  }

  static Batches::value_type contents(const Batch& batch) {
    const FailingDevice::Exemption exemption;
    return {values<std::int64_t>(batch["index"])[0], values(batch["image"])};
  }

  /// Runs an epoch and goes on after errors. Returns how many there were.
  std::size_t survive(Loader& loader) const {
    std::size_t errors = 0;
    Batches got;
    loader.set_epoch(0);
    for (Epoch epoch = loader.next_epoch(); errors < 3;) {
      try {
        const std::optional<Batch> batch = epoch.next();
        if (!batch) break;
        const Batches::value_type found = contents(*batch);
        EXPECT_EQ(found.second, expected.at(found.first));
        EXPECT_TRUE(got.insert(found).second) << "a batch came twice";
      } catch (const DeviceError& error) {
        EXPECT_NE(std::string(error.what()).find("injected"), std::string::npos) << error.what();
        ++errors;
      }
    }
    EXPECT_GE(got.size() + errors, expected.size()) << "a batch was lost without a word";
    return errors;
  }

  /// Fails each `call` of a loader's life in turn, or if the device dies every fifth. Returns about
  /// how many there were.
  int fail_each(const std::string& call, bool dies) {
    const int at_rest = failing.live_objects();
    for (int skip = 0; !HasFailure(); skip += dies ? 5 : 1) {
      SCOPED_TRACE(call + " number " + std::to_string(skip));
      failing.fail(call, skip, dies);
      bool refused = false;
      try {
        Loader loader = make(failing.device(), transfer);
        const std::size_t errors = survive(loader);
        EXPECT_TRUE(dies || errors <= 1) << "one failure made " << errors << " errors";
      } catch (const DeviceError&) {  // from the constructor
        refused = true;
      }
      const bool failed = failing.mend();
      EXPECT_TRUE(failed || !refused);
      EXPECT_EQ(failing.live_objects(), at_rest);
      if (!failed) return skip;
    }
    return 0;
  }

  void fail_every_call(bool dies) {
    {
      Loader loader = make(failing.device(), transfer);
      ASSERT_EQ(survive(loader), 0U);
      ASSERT_EQ(loader.stats().host_reasons["flagged"], device.is_host() ? 0U : 1U);
    }
    const int needed = device.is_host() ? 0 : 1;
    EXPECT_GT(fail_each("record", dies), 0);
    for (const char* call : {"allocate", "new_stream", "write", "done"}) {
      EXPECT_GE(fail_each(call, dies), needed) << call;
    }
    EXPECT_GE(fail_each("follow", dies), transfer == Transfer::svm ? 0 : needed);
    for (const char* call : {"map", "unmap"}) {
      EXPECT_EQ(fail_each(call, dies) > 0, transfer == Transfer::map) << call;
    }
    if (transfer != device.info().transfers.front()) return;  // the rest is the same for each
    for (const char* call : {"entry", "bind", "launch", "read", "wait", "time"}) {
      EXPECT_GE(fail_each(call, dies), needed) << call;
    }
  }

  std::shared_ptr<MemorySource> source = noise_source(4);
  Batches expected;
  FailingDevice failing{device};
};
INSTANTIATE_TEST_SUITE_P(, DeviceFailure, testing::ValuesIn(every_route()), route_name);

TEST_P(DeviceFailure, OneFailedCallCostsAtMostOneBatch) { fail_every_call(false); }

TEST_P(DeviceFailure, ADeviceThatDiesGivesErrorsAndKeepsNothing) { fail_every_call(true); }

TEST_P(DeviceFailure, AFailedBuildIsTriedAgainByTheNextLoader) {
  if (device.is_host()) return;
  failing.fail("build", 0, true);
  EXPECT_THROW(make(failing.device(), transfer), DeviceError);
  EXPECT_TRUE(failing.mend());
  Loader loader = make(failing.device(), transfer);
  EXPECT_EQ(survive(loader), 0U);
}

}  // namespace
}  // namespace pinfeed::test
