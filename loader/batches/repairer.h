#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "loader/fetching/sample_locator.h"
#include "loader/rows/reader.h"
#include "loader/targets/target_maker.h"

namespace pinfeed::detail {

/// For each row that was made again, its picture in each view.
using RepairedRows = std::map<std::size_t, std::vector<MadePicture>>;

/// Makes rows again, all on the host, after the device has flagged them. The two give the same
/// bytes, so the host's can simply replace the device's.
class Repairer {
 public:
  Repairer(const Recipe& recipe, EarlyReads& early_reads)
      : recipe_(recipe), locator_(*recipe.source), reader_(recipe, early_reads), targets_(recipe) {}

  /// Makes the flagged rows, and any that is mixed with one. If a sample proves bad, its record may
  /// come to hold a replacement, perhaps of another size: the caller checks the records again.
  RepairedRows redo(Job& job, std::span<const std::size_t> flagged);

 private:
  /// Starts at once all the fetches that these rows may need and do not hold.
  void fetch_missing(Job& job, const std::set<std::size_t>& rows) const;
  std::vector<MadePicture> redo_row(Job& job, std::size_t row);
  /// Reads and decodes a row's sample, makes its targets again, and returns its plans.
  const std::vector<FullPlan>& decode(Job& job, std::size_t row);

  const Recipe& recipe_;
  SampleLocator locator_;
  Reader reader_;
  Renderer renderer_;
  TargetMaker targets_;
};

}  // namespace pinfeed::detail
