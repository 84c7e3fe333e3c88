#pragma once

#include <string>
#include <string_view>

#include "core/spelling/lower.h"

namespace pinfeed::detail::listing {

/// Drops the spaces, tabs, no-break spaces and byte-order marks at both ends.
std::string_view trim(std::string_view cell);
/// "File Name" and "file_name" have the same key.
std::string key_of(std::string_view name);
/// Whether it ends in an image format's extension.
bool is_image_name(std::string_view cell);
/// Whether it has only digits, signs, points and commas.
bool is_numeral(std::string_view cell);

/// What a header's name usually stands for. `index` also covers the split that a row is in.
enum class Meaning { none, path, id, index, label, target, caption };
Meaning meaning_of(std::string_view name);

}  // namespace pinfeed::detail::listing
