#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "benchmark/settings.h"
#include "pinfeed/source.h"

namespace pinfeed::bench {

/// The files that every contender reads: an even spread of the folder's, repeated so that batches
/// are full and a round seldom meets the end of an epoch. Sample i is file i mod files().
class Dataset final : public Source {
 public:
  explicit Dataset(const Settings& settings);

  /// How many distinct files there are.
  std::size_t files() const { return files_; }
  /// Where they are, for loaders that do their own reading.
  std::vector<std::filesystem::path> paths() const;
  /// read(), for use outside a loader: its errors name the file.
  void preload(std::size_t index, Sample& sample) const;

  std::size_t size() const override { return size_; }
  void read(std::size_t index, Sample& sample) const override;
  std::string name(std::size_t index) const override { return folder_->name(in_folder(index)); }
  std::vector<std::string> columns() const override { return folder_->columns(); }
  std::vector<std::string> classes() const override { return folder_->classes(); }
  std::optional<std::size_t> typical_bytes() const override { return folder_->typical_bytes(); }

 private:
  std::size_t in_folder(std::size_t index) const;

  std::shared_ptr<const Source> folder_;
  std::size_t files_;
  std::size_t size_;
};

}  // namespace pinfeed::bench
