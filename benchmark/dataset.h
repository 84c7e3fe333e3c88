#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "benchmark/settings.h"
#include "pinfeed/source.h"
#include "sources/stored_source.h"

namespace pinfeed::bench {

/// The files that every contender reads: an even spread of the folder's, repeated so that batches
/// are full and a round seldom meets the end of an epoch. Sample i is file i mod files().
class Dataset final : public Source, public detail::StoredSource {
 public:
  explicit Dataset(const Settings& settings);
  /// The samples of any source stand for the files. They have no paths().
  Dataset(const Settings& settings, const std::shared_ptr<const Source>& source);

  /// How many distinct files there are.
  std::size_t files() const { return files_; }
  /// Those files, each once.
  const std::shared_ptr<const Source>& once() const { return once_; }
  /// Where they are, for loaders that do their own reading.
  std::vector<std::filesystem::path> paths() const;
  /// read(), for use outside a loader: its errors name the file.
  void preload(std::size_t index, Sample& sample) const;

  std::size_t size() const override { return size_; }
  void read(std::size_t index, Sample& sample) const override {
    once_->read(index % files_, sample);
  }
  std::string name(std::size_t index) const override { return once_->name(index % files_); }
  std::vector<std::string> columns() const override { return once_->columns(); }
  std::vector<std::string> classes() const override { return once_->classes(); }
  std::optional<std::size_t> typical_bytes() const override { return once_->typical_bytes(); }
  std::string location() const override { return stored_->location(); }
  detail::SampleKey key(std::size_t index) const override { return stored_->key(index % files_); }
  std::uint64_t place(std::size_t index) const override { return stored_->place(index % files_); }
  void locate(std::size_t index, detail::Wanted& wanted) const override {
    stored_->locate(index % files_, wanted);
  }
  bool needs_fetching_ahead() const override { return stored_->needs_fetching_ahead(); }
  std::string random_read_advice() const override { return stored_->random_read_advice(); }

 private:
  std::shared_ptr<const Source> once_;
  const StoredSource* stored_ = of_any_part(*once_);  // never null, since once_ is a subset
  std::size_t files_;
  std::size_t size_;
};

}  // namespace pinfeed::bench
