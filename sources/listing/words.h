#pragma once

#include <string>
#include <string_view>

#include "core/spelling/lower.h"

namespace pinfeed::detail::listing {

/// Drops the spaces, tabs, no-break spaces and byte-order marks at both ends.
std::string_view trim(std::string_view cell);
/// A column's name without case, spaces and punctuation: "File Name" and "file_name" have one key.
std::string key_of(std::string_view name);
/// Whether the cell ends in an image format's extension.
bool is_image_name(std::string_view cell);
/// Whether the cell has only digits, signs, points and commas.
bool is_numeral(std::string_view cell);

/// What a header's name usually stands for. `index` also covers the split that a row is in.
enum class Meaning { none, path, id, index, label, target, caption };
Meaning meaning_of(std::string_view name);

}  // namespace pinfeed::detail::listing
