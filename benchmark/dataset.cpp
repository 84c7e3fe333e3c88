#include "benchmark/dataset.h"

#include <algorithm>
#include <stdexcept>

#include "pinfeed/error.h"
#include "pinfeed/sources/subset.h"

namespace pinfeed::bench {
namespace {

// About an epoch of ImageNet.
constexpr std::size_t kLeastEpoch = 1'000'000;

std::size_t files_to_use(const Settings& settings, std::size_t available) {
  if (settings.files > 0) return std::min(settings.files, available);
  return settings.compare ? std::min(kComparedFiles, available) : available;
}

std::shared_ptr<const Source> spread_of_files(const Settings& settings,
                                              const std::shared_ptr<const Source>& whole) {
  if (whole->size() == 0) throw SourceError(settings.data.string() + ": it has no samples");
  std::vector<std::size_t> indices(files_to_use(settings, whole->size()));
  for (std::size_t i = 0; i < indices.size(); ++i) indices[i] = i * whole->size() / indices.size();
  return subset(whole, std::move(indices));
}

}  // namespace

Dataset::Dataset(const Settings& settings) : Dataset(settings, image_folder(settings.data)) {}

Dataset::Dataset(const Settings& settings, const std::shared_ptr<const Source>& source)
    : once_(spread_of_files(settings, source)),
      files_(once_->size()),
      size_((std::max(kLeastEpoch, settings.batch_size) + files_ - 1) / files_ * files_) {
  if (settings.runs("torchvision") && once_->classes().empty()) {
    throw std::invalid_argument("--recipe torchvision mixes labels, so DATA needs class folders");
  }
}

std::vector<std::filesystem::path> Dataset::paths() const {
  std::vector<std::filesystem::path> paths;
  for (std::size_t i = 0; i < files_; ++i) paths.emplace_back(name(i));
  return paths;
}

void Dataset::preload(std::size_t index, Sample& sample) const {
  try {
    read(index, sample);
  } catch (const SampleError& error) {
    throw SampleError(-1, name(index), error.reason());
  }
}

}  // namespace pinfeed::bench
