// Any bytes give a listing whose columns all have one value for each path, or a clear refusal.

// Links: sources/listing/[!f]*.cpp sources/labels.cpp storage/url.cpp
#include <cstdlib>
#include <stdexcept>

#include "core/spelling/unicode.h"
#include "sources/listing/listing.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pinfeed;
  using namespace pinfeed::detail::listing;
  // The length picks the options, so that real listings can be seeds.
  FileListOptions options;
  if (size % 7 < 2) options.header = size % 7 == 0;
  if (size % 11 == 0) options.delimiter = ' ';
  if (size % 13 == 0) options.label_columns = {{1, 2}};
  if (size % 17 < 4) options.label_type = static_cast<FileListOptions::LabelType>(size % 17);
  if (size % 19 == 0) options.decimal = ',';
  if (size % 23 == 0) options.classes = {"cat", "dog"};
  const auto exists = [](std::string_view listed) { return listed.starts_with('0'); };
  try {
    const Listing listing =
        parse_listing(std::string(reinterpret_cast<const char*>(data), size), options, exists);
    if (listing.paths.size() == 0) std::abort();
    const std::size_t last = listing.paths.size() - 1;
    if ((size % 2 == 0 ? pinfeed::detail::composed
                       : pinfeed::detail::decomposed)(listing.paths[last])
            .empty())
      std::abort();
    if (listing.labels) value_at(listing.labels->values, last);
    for (const auto& column : listing.columns) value_at(column.second, last);
  } catch (const SourceError&) {
    return 0;
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
