#include "benchmark/table.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace pinfeed::bench {

std::string Table::text() const {
  std::vector<int> widths(rows_.front().size() - 1);
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  std::ostringstream out;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      out << (i == 0 ? std::left : std::right) << std::setw(widths[i]) << row[i] << "  ";
    }
    out << row.back() << '\n';
  }
  return out.str();
}

std::string fixed(double value, int decimals) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(decimals) << value;
  return out.str();
}

}  // namespace pinfeed::bench
