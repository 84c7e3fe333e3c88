// An http or https URL is already encoded, and "?" starts its query. Any other URL is literal.
#pragma once

#include <string>
#include <string_view>

namespace pinfeed::detail {

/// "s3" for "S3://bucket/key". Empty for a path.
std::string scheme_of(std::string_view path);
inline bool is_url(std::string_view path) { return !scheme_of(path).empty(); }
bool is_http(std::string_view path);

/// Where an http URL's query starts, or else the path's size.
std::size_t start_of_query(std::string_view path);

/// What messages and names call a path or a URL. A user, a password and a query are left out, as
/// they may be credentials.
std::string shown_path(std::string_view path);

/// What the caches know a URL by. Its query counts, apart from a signature, but only by a hash.
std::string url_identity(std::string_view url);

/// The URL or path of `relative`, which is literal, in `folder`. An http folder's query is kept.
std::string path_under(std::string_view folder, std::string_view relative);

/// The folder of a URL, with its last slash, and with no query.
std::string folder_of_url(std::string_view url);

/// All but letters, digits, "-._~" and the characters of `kept` become %XX.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string percent_decoded(std::string_view text);

}  // namespace pinfeed::detail
