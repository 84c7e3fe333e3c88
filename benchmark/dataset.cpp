#include "benchmark/dataset.h"

#include <algorithm>
#include <stdexcept>

#include "pinfeed/error.h"

namespace pinfeed::bench {
namespace {

// About an epoch of ImageNet.
constexpr std::size_t kLeastEpoch = 1'000'000;

std::size_t files_to_use(const Settings& settings, std::size_t available) {
  if (settings.files > 0) return std::min(settings.files, available);
  return settings.compare ? std::min(kComparedFiles, available) : available;
}

}  // namespace

Dataset::Dataset(const Settings& settings)
    : folder_(image_folder(settings.data)),
      files_(files_to_use(settings, folder_->size())),
      size_((std::max(kLeastEpoch, settings.batch_size) + files_ - 1) / files_ * files_) {
  if (settings.runs("torchvision") && folder_->classes().empty()) {
    throw std::invalid_argument("--recipe torchvision mixes labels, so DATA needs class folders");
  }
}

std::vector<std::filesystem::path> Dataset::paths() const {
  std::vector<std::filesystem::path> paths;
  for (std::size_t i = 0; i < files_; ++i) paths.emplace_back(name(i));
  return paths;
}

void Dataset::read(std::size_t index, Sample& sample) const {
  folder_->read(in_folder(index), sample);
}

void Dataset::preload(std::size_t index, Sample& sample) const {
  try {
    read(index, sample);
  } catch (const SampleError& error) {
    throw SampleError(-1, name(index), error.reason());
  }
}

std::size_t Dataset::in_folder(std::size_t index) const {
  return index % files_ * folder_->size() / files_;
}

}  // namespace pinfeed::bench
