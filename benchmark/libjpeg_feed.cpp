#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "benchmark/bare_decoder.h"
#include "benchmark/contenders.h"
#include "pinfeed/error.h"
#include "pinfeed/operators/geometry.h"
#include "plan/plan.h"

namespace pinfeed::bench {
namespace {

struct File {
  std::string name;
  std::vector<std::uint8_t> bytes;
};

bool has_jpeg_header(std::span<const std::uint8_t> bytes) try {
  BareDecoder().read_header(bytes);
  return true;
} catch (const SampleError&) {
  return false;
}

/// Its batches are only a count: any `batch_size` decoded crops make one.
class LibjpegFeed final : public Feed {
 public:
  LibjpegFeed(std::shared_ptr<const std::vector<File>> files, std::size_t batch_size,
              std::size_t threads)
      : files_(std::move(files)), batch_size_(batch_size), prefetch_(3 + 2 * threads / batch_size) {
    for (std::size_t i = 0; i < threads; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  ~LibjpegFeed() override {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  std::size_t next() override {
    std::unique_lock lock(mutex_);
    batch_ready_.wait(lock, [&] { return error_ || decoded_ >= delivered_ + batch_size_; });
    if (error_) std::rethrow_exception(error_);
    delivered_ += batch_size_;
    room_.notify_all();
    return batch_size_;
  }

  std::size_t prefetch() const override { return prefetch_; }

 private:
  void work(const std::stop_token& stop) try {
    BareDecoder decoder;
    detail::FullPlan plan;
    const auto has_room = [&] { return started_ < delivered_ + prefetch_ * batch_size_; };
    std::unique_lock lock(mutex_);
    while (room_.wait(lock, stop, has_room) && !stop.stop_requested()) {
      const std::size_t position = started_++;
      lock.unlock();
      decode(position, decoder, plan);
      lock.lock();
      if (++decoded_ % batch_size_ == 0) batch_ready_.notify_one();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    batch_ready_.notify_one();
  }

  void decode(std::size_t position, BareDecoder& decoder, detail::FullPlan& plan) const {
    Random random{position};
    const File& file = (*files_)[random.below(files_->size())];
    try {
      plan.reset(decoder.read_header(file.bytes));
      RandomResizedCrop{kCropSide}.plan(plan, random);
      decoder.decode(plan.region());
    } catch (const SampleError& error) {
      throw SampleError(-1, file.name, "libjpeg-turbo cannot decode it: " + error.reason());
    }
  }

  const std::shared_ptr<const std::vector<File>> files_;
  const std::size_t batch_size_;
  const std::size_t prefetch_;

  std::mutex mutex_;  // guards the counts of images and the error
  std::size_t started_ = 0, decoded_ = 0, delivered_ = 0;
  std::exception_ptr error_;
  std::condition_variable_any room_;
  std::condition_variable batch_ready_;

  std::vector<std::jthread> threads_;  // last, so that they end before the rest does
};

}  // namespace

Contender libjpeg_contender(const Dataset& dataset, const Settings& settings) {
  auto files = std::make_shared<std::vector<File>>();
  Sample sample;
  for (std::size_t i = 0; i < dataset.files(); ++i) {
    dataset.preload(i, sample);
    if (!has_jpeg_header(sample.bytes)) continue;
    files->push_back({dataset.name(i), {sample.bytes.begin(), sample.bytes.end()}});
  }
  if (files->empty()) return absent("libjpeg-turbo", "it takes none of these files");
  const auto open = [files, batch_size = settings.batch_size](std::size_t threads) {
    return std::make_unique<LibjpegFeed>(files, batch_size, threads);
  };
  return {.name = "libjpeg-turbo",
          .device = Device{}.info().name,
          .open = open,
          .note = bare_note(files->size(), dataset)};
}

}  // namespace pinfeed::bench
