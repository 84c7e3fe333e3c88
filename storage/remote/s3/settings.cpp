#include "storage/remote/s3/settings.h"

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_client.h"
#include "storage/remote/s3/profile.h"
#include "storage/url.h"

namespace pinfeed::detail {
namespace {

/// A profile's two sections. A setting in the credentials file goes before one in the config file.
struct ProfileFiles {
  /// `given` if it is not empty, and otherwise the profile's setting.
  std::string given_or(const std::string& given, const std::string& setting) const {
    if (!given.empty()) return given;
    return (credentials.has(setting) ? credentials : config)[setting];
  }

  /// The key's id, secret and token all come from one file, so that two keys are never mixed.
  Credentials keys() const {
    const AwsProfile& file = credentials.has("aws_access_key_id") ? credentials : config;
    const std::string key_id = file["aws_access_key_id"];
    if (key_id.empty()) return {};
    if (!file.has("aws_secret_access_key")) {
      throw SourceError(file.path() +
                        ": the profile has an aws_access_key_id, and no aws_secret_access_key");
    }
    return {key_id, file["aws_secret_access_key"],
            file[file.has("aws_security_token") ? "aws_security_token" : "aws_session_token"]};
  }

  AwsProfile config;
  AwsProfile credentials;
};

std::string first_set(const std::string& first, const std::string& second) {
  return first.empty() ? second : first;
}

}  // namespace

S3Settings::S3Settings(const Storage& storage) {
  const std::string name =
      first_set(from_environment({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}), "default");
  const ProfileFiles profile{{AwsProfile::File::config, name},
                             {AwsProfile::File::credentials, name}};
  // Going on would send the requests of a misspelled profile to Amazon, and not to its endpoint.
  if (!profile.config.exists() && !profile.credentials.exists() && name != "default") {
    throw SourceError(
        text("the AWS profile '", name,
             "' is in neither AWS's config file nor its credentials file; check AWS_PROFILE"));
  }

  endpoint = profile.given_or(
      first_set(storage.endpoint, from_environment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"})),
      "endpoint_url");
  if (!endpoint.empty() && !is_http(endpoint)) {
    throw SourceError(
        "the S3 endpoint that AWS_ENDPOINT_URL or the profile gives must start with http:// or "
        "https://");
  }
  // A profile that is not understood must not send its keys to Amazon.
  if (endpoint.empty() && (profile.config.has("services") || profile.credentials.has("services"))) {
    throw SourceError(text("the AWS profile '", name,
                           "' has a 'services' section, which is not read; ",
                           "give the endpoint in Storage(endpoint=...) or AWS_ENDPOINT_URL"));
  }
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  region = profile.given_or(
      first_set(storage.region, from_environment({"AWS_REGION", "AWS_DEFAULT_REGION"})), "region");
  if (region.empty()) region = "us-east-1";
  certificates = profile.given_or(from_environment({"AWS_CA_BUNDLE"}), "ca_bundle");
  credentials = {from_environment({"AWS_ACCESS_KEY_ID"}),
                 from_environment({"AWS_SECRET_ACCESS_KEY"}),
                 from_environment({"AWS_SESSION_TOKEN"})};
  if (credentials.key_id.empty()) credentials = profile.keys();
}

}  // namespace pinfeed::detail
