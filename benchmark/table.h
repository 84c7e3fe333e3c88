#pragma once

#include <string>
#include <utility>
#include <vector>

namespace pinfeed::bench {

/// Aligned text. The first and last columns hold names, and those between them figures.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { add(std::move(headings)); }

  /// One cell for each heading.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

std::string fixed(double value, int decimals);

}  // namespace pinfeed::bench
