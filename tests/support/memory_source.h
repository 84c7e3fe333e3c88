#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "pinfeed/batch.h"
#include "pinfeed/source.h"
#include "tests/support/jpeg.h"

namespace pinfeed::test {

/// Sample i is named "memory-i" and has the label 100 + i.
struct MemorySource : Source {
  explicit MemorySource(std::vector<Bytes> encoded) : files(std::move(encoded)) {}

  std::size_t size() const override { return files.size(); }
  std::string name(std::size_t index) const override { return "memory-" + std::to_string(index); }
  std::vector<std::string> columns() const override { return {"label"}; }
  /// Processes that have the same dataset share its cache, which would mix two runs of the tests.
  std::uint64_t digest() const override { return getpid(); }
  void read(std::size_t index, Sample& sample) const override {
    if (on_read) on_read(index);
    sample.bytes = files.at(index);
    sample.columns["label"] = static_cast<std::int64_t>(100 + index);
  }

  std::vector<Bytes> files;
  /// Runs on the reading thread, and may block or throw.
  std::function<void(std::size_t)> on_read;
};

/// Images of unequal sizes, from 24 to 70 pixels a side.
inline std::shared_ptr<MemorySource> noise_source(int count) {
  std::vector<Bytes> files;
  files.reserve(count);
  for (int i = 0; i < count; ++i) {
    files.push_back(make_jpeg({.size = {24 + i * 13 % 47, 24 + i * 29 % 47},
                               .seed = static_cast<std::uint64_t>(i),
                               .across = 1 + i % 2}));
  }
  return std::make_shared<MemorySource>(std::move(files));
}

template <class T = std::uint8_t>
std::vector<T> values(const Tensor& tensor) {
  const std::span<T> elements = tensor.host_as<T>();
  return {elements.begin(), elements.end()};
}

}  // namespace pinfeed::test
