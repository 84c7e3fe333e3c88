#include "storage/remote/s3/settings.h"

#include <fstream>
#include <map>

#include "core/spelling/lower.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_client.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

using Profile = std::map<std::string, std::string>;

std::string trimmed(std::string_view words) {
  constexpr std::string_view kBlanks = " \t\r\xef\xbb\xbf";  // with the bytes of a byte order mark
  words.remove_prefix(std::min(words.find_first_not_of(kBlanks), words.size()));
  return std::string(words.substr(0, words.find_last_not_of(kBlanks) + 1));
}

/// Adds one section of an INI file. An indented line under "s3 =" counts like any other.
/// Returns whether the file has the section.
bool read_section(const char* variable, const char* usual_name, const std::string& section,
                  Profile& into) {
  std::string path = from_environment({variable});
  if (path.empty()) path = text("~/.aws/", usual_name);
  if (path.starts_with("~/")) path.replace(0, 1, from_environment({"HOME"}));
  std::ifstream file(path);
  bool is_inside = false;
  bool is_found = false;
  for (std::string line; std::getline(file, line);) {
    line = trimmed(line);
    if (line.starts_with('[')) {
      const std::string name = trimmed(std::string_view(line).substr(1, line.find(']') - 1));
      is_inside = name == section || name == "profile " + section;
      is_found = is_found || is_inside;
    } else if (const std::size_t equals = line.find('='); is_inside && equals != line.npos) {
      into[lower(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
    }
  }
  return is_found;
}

std::string first_set(std::initializer_list<std::string> choices) {
  for (const std::string& choice : choices) {
    if (!choice.empty()) return choice;
  }
  return {};
}

}  // namespace

S3Settings::S3Settings(const Storage& storage) {
  const std::string name =
      first_set({from_environment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}), "default"});
  Profile profile;
  const bool has_settings = read_section("AWS_CONFIG_FILE", "config", name, profile);
  const bool has_keys = read_section("AWS_SHARED_CREDENTIALS_FILE", "credentials", name, profile);
  // Going on would send the requests of a misspelled profile to Amazon, and not to its endpoint.
  if (!has_settings && !has_keys && name != "default") {
    throw SourceError(
        text("the AWS profile '", name,
             "' is in neither AWS's config file nor its credentials file; check AWS_PROFILE"));
  }

  endpoint =
      first_set({storage.endpoint, from_environment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                 profile["endpoint_url"]});
  if (!endpoint.empty() && !is_http(endpoint)) {
    throw SourceError(
        "the S3 endpoint that AWS_ENDPOINT_URL or the profile gives must start with http:// or "
        "https://");
  }
  // A profile that is not understood must not send its keys to Amazon.
  if (endpoint.empty() && profile.contains("services")) {
    throw SourceError(text("the AWS profile '", name,
                           "' has a 'services' section, which is not read; ",
                           "give the endpoint in Storage(endpoint=...) or AWS_ENDPOINT_URL"));
  }
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  region = first_set({storage.region, from_environment({"AWS_REGION", "AWS_DEFAULT_REGION"}),
                      profile["region"], "us-east-1"});
  certificates = first_set({from_environment({"AWS_CA_BUNDLE"}), profile["ca_bundle"]});
  credentials = {from_environment({"AWS_ACCESS_KEY_ID"}),
                 from_environment({"AWS_SECRET_ACCESS_KEY"}),
                 from_environment({"AWS_SESSION_TOKEN"})};
  if (credentials.key_id.empty()) {
    credentials = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
                   profile["aws_session_token"]};
  }
}

}  // namespace pinfeed::detail
