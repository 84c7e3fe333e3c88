#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "benchmark/contenders.h"
#include "core/arithmetic.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "pinfeed/operators/geometry.h"
#include "plan/plan.h"

namespace pinfeed::bench {
namespace {

using detail::text;

/// Host threads, each with a decoder and a stream: while one prepares a batch, the engines have
/// the others'.
constexpr std::size_t kLanes = 3;
constexpr const char* kName = "nvjpeg-hardware";

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw DeviceError(text(call, " failed: ", cudaGetErrorString(status)));
}

void check(nvjpegStatus_t status, const char* call) {
  if (status != NVJPEG_STATUS_SUCCESS) {
    throw DeviceError(text(call, " failed with nvJPEG status ", static_cast<int>(status)));
  }
}

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};
template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

/// Fills `owner` by `create`, which is given the address of a handle and returns a status.
template <class T, class Deleter>
void make(std::unique_ptr<T, Deleter>& owner, const char* call, auto create) {
  T* handle = nullptr;
  check(create(&handle), call);
  owner.reset(handle);
}

using Library = Owner<nvjpegHandle_t, nvjpegDestroy>;

/// Null if the current GPU has no JPEG engines.
Library open_library() {
  nvjpegHandle_t handle = nullptr;
  const nvjpegStatus_t status =
      nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, nullptr, nullptr, NVJPEG_FLAGS_DEFAULT, &handle);
  if (status == NVJPEG_STATUS_ARCH_MISMATCH) return nullptr;
  check(status, "nvjpegCreateEx");
  return Library(handle);
}

/// The files that the engines take, in pinned memory, from which nvJPEG reads them fastest.
struct PinnedFiles {
  struct File {
    std::size_t offset;
    std::size_t bytes;
    Size size;
  };
  std::vector<File> list;
  Owner<void*, cudaFreeHost> memory;
};

PinnedFiles read_supported(const Dataset& dataset, nvjpegHandle_t library) {
  Owner<nvjpegJpegStream_t, nvjpegJpegStreamDestroy> header;
  make(header, "nvjpegJpegStreamCreate",
       [&](auto* out) { return nvjpegJpegStreamCreate(library, out); });
  PinnedFiles files;
  std::vector<unsigned char> all;
  Sample sample;
  for (std::size_t i = 0; i < dataset.files(); ++i) {
    dataset.preload(i, sample);
    const nvjpegStatus_t parsed = nvjpegJpegStreamParseHeader(library, sample.bytes.data(),
                                                              sample.bytes.size(), header.get());
    if (parsed == NVJPEG_STATUS_BAD_JPEG || parsed == NVJPEG_STATUS_JPEG_NOT_SUPPORTED ||
        parsed == NVJPEG_STATUS_INCOMPLETE_BITSTREAM) {
      continue;
    }
    check(parsed, "nvjpegJpegStreamParseHeader");
    int refused = 1;  // nvJPEG says yes with 0
    check(nvjpegDecodeBatchedSupported(library, header.get(), &refused),
          "nvjpegDecodeBatchedSupported");
    if (refused != 0) continue;
    unsigned width = 0;
    unsigned height = 0;
    check(nvjpegJpegStreamGetFrameDimensions(header.get(), &width, &height),
          "nvjpegJpegStreamGetFrameDimensions");
    files.list.push_back(
        {all.size(), sample.bytes.size(), {static_cast<int>(height), static_cast<int>(width)}});
    all.insert(all.end(), sample.bytes.begin(), sample.bytes.end());
    all.resize(detail::round_up<std::size_t>(all.size(), 256));
  }
  if (all.empty()) return files;
  make(files.memory, "cudaMallocHost", [&](auto* out) { return cudaMallocHost(out, all.size()); });
  std::ranges::copy(all, static_cast<unsigned char*>(files.memory.get()));
  return files;
}

/// Decodes whole batches of crops to interleaved RGB in the current GPU's memory.
class Lane {
 public:
  Lane(const PinnedFiles& files, std::size_t batch_size)
      : files_(files), sources_(batch_size), lengths_(batch_size), images_(batch_size) {
    make(stream_, "cudaStreamCreateWithFlags",
         [](auto* out) { return cudaStreamCreateWithFlags(out, cudaStreamNonBlocking); });
    make(done_, "cudaEventCreateWithFlags", [](auto* out) {
      return cudaEventCreateWithFlags(out, cudaEventBlockingSync | cudaEventDisableTiming);
    });
    make(state_, "nvjpegJpegStateCreate",
         [&](auto* out) { return nvjpegJpegStateCreate(library_.get(), out); });
    for (std::size_t i = 0; i < batch_size; ++i) {
      make(owned_crops_.emplace_back(), "nvjpegDecodeParamsCreate",
           [&](auto* out) { return nvjpegDecodeParamsCreate(library_.get(), out); });
      crops_.push_back(owned_crops_.back().get());
      check(nvjpegDecodeParamsSetOutputFormat(crops_.back(), NVJPEG_OUTPUT_RGBI),
            "nvjpegDecodeParamsSetOutputFormat");
    }
    check(nvjpegDecodeBatchedInitialize(library_.get(), state_.get(), static_cast<int>(batch_size),
                                        1, NVJPEG_OUTPUT_RGBI),
          "nvjpegDecodeBatchedInitialize");
  }

  /// Sleeps until the pixels are there.
  void decode(std::size_t batch) {
    place(choose_crops(batch));
    check(nvjpegDecodeBatchedEx(library_.get(), state_.get(), sources_.data(), lengths_.data(),
                                images_.data(), crops_.data(), stream_.get()),
          "nvjpegDecodeBatchedEx");
    check(cudaEventRecord(done_.get(), stream_.get()), "cudaEventRecord");
    check(cudaEventSynchronize(done_.get()), "cudaEventSynchronize");
  }

 private:
  /// Returns where each crop starts in the output, and then where the last one ends.
  std::vector<std::size_t> choose_crops(std::size_t batch) {
    std::vector<std::size_t> offsets{0};
    for (std::size_t i = 0; i < crops_.size(); ++i) {
      Random random{batch * crops_.size() + i};
      const PinnedFiles::File& file = files_.list[random.below(files_.list.size())];
      plan_.reset(file.size);
      RandomResizedCrop{kCropSide}.plan(plan_, random);
      const Rect crop = plan_.region();
      check(nvjpegDecodeParamsSetROI(crops_[i], crop.x, crop.y, crop.width, crop.height),
            "nvjpegDecodeParamsSetROI");
      sources_[i] = static_cast<const unsigned char*>(files_.memory.get()) + file.offset;
      lengths_[i] = file.bytes;
      images_[i].pitch[0] = 3 * static_cast<std::size_t>(crop.width);
      offsets.push_back(offsets.back() +
                        detail::round_up<std::size_t>(3 * crop.size().area(), 256));
    }
    return offsets;
  }

  void place(const std::vector<std::size_t>& offsets) {
    if (offsets.back() > capacity_) {
      capacity_ = 3 * offsets.back();  // generous, because freeing stalls every lane
      make(pixels_, "cudaMalloc", [&](auto* out) { return cudaMalloc(out, capacity_); });
    }
    for (std::size_t i = 0; i < images_.size(); ++i) {
      images_[i].channel[0] = static_cast<unsigned char*>(pixels_.get()) + offsets[i];
    }
  }

  const PinnedFiles& files_;
  Owner<cudaStream_t, cudaStreamDestroy> stream_;  // before the decoder, which may name it last
  Owner<cudaEvent_t, cudaEventDestroy> done_;
  Owner<void*, cudaFree> pixels_;
  std::size_t capacity_ = 0;
  Library library_ = open_library();
  Owner<nvjpegJpegState_t, nvjpegJpegStateDestroy> state_;
  std::vector<Owner<nvjpegDecodeParams_t, nvjpegDecodeParamsDestroy>> owned_crops_;
  std::vector<nvjpegDecodeParams_t> crops_;
  std::vector<const unsigned char*> sources_;
  std::vector<std::size_t> lengths_;
  std::vector<nvjpegImage_t> images_;
  detail::FullPlan plan_;
};

class NvjpegFeed final : public Feed {
 public:
  NvjpegFeed(std::shared_ptr<const PinnedFiles> files, std::size_t batch_size, int gpu)
      : files_(std::move(files)), batch_size_(batch_size) {
    for (std::size_t i = 0; i < kLanes; ++i) {
      threads_.emplace_back([this, gpu](const std::stop_token& stop) { work(stop, gpu); });
    }
  }

  ~NvjpegFeed() override {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  std::size_t next() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return error_ || decoded_ > delivered_; });
    if (error_) std::rethrow_exception(error_);
    ++delivered_;
    changed_.notify_all();
    return batch_size_;
  }

  // Long enough that the warm-up also sees nvJPEG's own buffers grow to their size.
  std::size_t prefetch() const override { return 8 * kLanes; }
  std::size_t burst() const override { return kLanes; }

 private:
  void work(const std::stop_token& stop, int gpu) try {
    check(cudaSetDevice(gpu), "cudaSetDevice");
    Lane lane(*files_, batch_size_);
    const auto has_room = [&] { return started_ < delivered_ + 2 * kLanes; };
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, has_room) && !stop.stop_requested()) {
      const std::size_t batch = started_++;
      lock.unlock();
      lane.decode(batch);
      lock.lock();
      ++decoded_;
      changed_.notify_all();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    changed_.notify_all();
  }

  const std::shared_ptr<const PinnedFiles> files_;
  const std::size_t batch_size_;

  std::mutex mutex_;  // guards the counts of batches and the error
  std::size_t started_ = 0, decoded_ = 0, delivered_ = 0;
  std::exception_ptr error_;
  std::condition_variable_any changed_;

  std::vector<std::jthread> threads_;  // last, so that they end before the rest does
};

}  // namespace

std::optional<Contender> nvjpeg_contender(const Dataset& dataset, const Settings& settings) {
  const DeviceInfo chosen = Device::open(settings.device).info();
  if (!chosen.is_gpu) return std::nullopt;
  const std::vector<DeviceInfo> all = devices();
  // OpenCL numbers its GPUs in its own way, so there one of the same model stands in.
  const auto gpu = std::ranges::find_if(all, [&](const DeviceInfo& info) {
    return info.kind == DeviceKind::cuda &&
           (chosen.kind == DeviceKind::cuda ? info.id == chosen.id : info.name == chosen.name);
  });
  if (gpu == all.end()) return absent(kName, chosen.name + " is not a CUDA device");
  check(cudaSetDevice(gpu->index), "cudaSetDevice");
  const Library library = open_library();
  if (!library) return absent(kName, gpu->name + " has no JPEG engines");

  const auto files = std::make_shared<const PinnedFiles>(read_supported(dataset, library.get()));
  if (files->list.empty()) return absent(kName, "its engines take none of these files");
  const auto open = [files, batch_size = settings.batch_size, index = gpu->index](std::size_t) {
    return std::make_unique<NvjpegFeed>(files, batch_size, index);
  };
  return Contender{.name = kName,
                   .device = gpu->name,
                   .open = open,
                   .note = text(bare_note(files->list.size(), dataset), "; uses ", kLanes,
                                " host threads at any --threads")};
}

}  // namespace pinfeed::bench
