#include "storage/url.h"

#include <algorithm>
#include <charconv>

#include "core/hashing/digest.h"
#include "core/spelling/lower.h"
#include "core/text.h"

namespace pinfeed::detail {
namespace {

bool is_letter_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

/// The parameters with which S3, CloudFront, Google and Azure sign a link.
bool signs_a_link(std::string_view parameter) {
  const std::string name = lower(parameter.substr(0, parameter.find('=')));
  for (const char* known : {"signature", "expires", "awsaccesskeyid", "policy", "key-pair-id",
                            "sig", "se", "st", "token"}) {
    if (name == known) return true;
  }
  return name.starts_with("x-amz-") || name.starts_with("x-goog-");
}

}  // namespace

std::string scheme_of(std::string_view path) {
  const auto end = std::ranges::find_if_not(
      path, [](char c) { return is_letter_or_digit(c) || c == '+' || c == '-' || c == '_'; });
  const std::size_t length = end - path.begin();
  return path.substr(length).starts_with("://") ? lower(path.substr(0, length)) : "";
}

bool is_http(std::string_view path) {
  const std::string scheme = scheme_of(path);
  return scheme == "http" || scheme == "https";
}

std::size_t start_of_query(std::string_view path) {
  return std::min(is_http(path) ? path.find('?') : path.npos, path.size());
}

std::string shown_path(std::string_view path) {
  if (!is_url(path)) return std::string(path);
  const std::size_t host = path.find("://") + 3;
  std::string_view authority =
      path.substr(host, path.find_first_of(is_http(path) ? "/?" : "/", host) - host);
  // What is no port after a colon is a password with a bare slash in it, which goes on to an "@".
  const std::size_t colon = authority.find_last_of(":@]");
  if (colon != path.npos && authority[colon] == ':' &&
      authority.find_first_not_of("0123456789", colon + 1) != path.npos) {
    authority = path.substr(host);
  }
  // Azure's "container@account" is a place. A password comes after a colon.
  const std::size_t at = authority.rfind('@');
  std::string shown(path);
  if (at != authority.npos && (is_http(path) || authority.find(':') < at))
    shown.erase(host, at + 1);
  return shown.substr(0, start_of_query(shown));
}

std::string url_identity(std::string_view url) {
  Digest digest;
  bool has_query = false;
  for (std::string_view rest = url.substr(start_of_query(url)); !rest.empty();) {
    const std::string_view parameter = rest.substr(1, rest.find('&', 1) - 1);
    rest.remove_prefix(1 + parameter.size());
    if (signs_a_link(parameter)) continue;
    digest.add(parameter);
    has_query = true;
  }
  return has_query ? text(shown_path(url), "?", std::hex, digest.value()) : shown_path(url);
}

std::string path_under(std::string_view folder, std::string_view relative) {
  const std::size_t query = start_of_query(folder);
  std::string path(folder.substr(0, query));
  if (!path.empty() && !path.ends_with('/')) path += '/';
  if (!is_http(folder)) return path.append(relative);
  return path.append(percent_encoded(relative, "/")).append(folder.substr(query));
}

std::string folder_of_url(std::string_view url) {
  url = url.substr(0, start_of_query(url));
  return std::string(url.substr(0, url.rfind('/') + 1));
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    if (is_letter_or_digit(c) || std::string_view("-._~").find(c) != kept.npos ||
        kept.find(c) != kept.npos) {
      encoded += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      encoded += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%' && at + 2 < text.size()) {
      const char* digits = text.data() + at + 1;
      unsigned char value = 0;
      if (std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
        byte = value;
        at += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace pinfeed::detail
