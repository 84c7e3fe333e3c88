#pragma once

#include <map>
#include <optional>
#include <string>

namespace pinfeed::detail {

/// One profile's section of AWS's config file or credentials file. The files are read by the rules
/// of botocore, which are those of Python's configparser, but may start with a byte order mark.
class AwsProfile {
 public:
  enum class File { config, credentials };

  /// The profile has no settings if the file or the section is missing. Throws SourceError for a
  /// malformed file. No message quotes the file's text, which may hold a secret.
  AwsProfile(File file, const std::string& name);

  bool exists() const { return settings_.has_value(); }
  bool has(const std::string& setting) const { return exists() && settings_->contains(setting); }
  /// The setting's value, or "". Throws SourceError if the value runs over several lines or ends in
  /// a comment: AWS's tools take both for part of the value, which is then wrong.
  std::string operator[](const std::string& setting) const;
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<std::map<std::string, std::string>> settings_;
};

}  // namespace pinfeed::detail
