#include "storage/remote/s3/profile.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string_view>

#include "core/spelling/lines.h"
#include "core/spelling/lower.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/remote/http_client.h"

namespace pinfeed::detail {
namespace {

using IniSection = std::map<std::string, std::string>;
using IniFile = std::map<std::string, IniSection>;

std::string trimmed(std::string_view words, std::string_view blanks = " \t") {
  words.remove_prefix(std::min(words.find_first_not_of(blanks), words.size()));
  return std::string(words.substr(0, words.find_last_not_of(blanks) + 1));
}

/// A line that is indented further than the setting before it continues that setting's value.
/// `path` is for messages.
IniFile parse_ini(std::string_view rest, const std::string& path) {
  if (rest.find('\0') != rest.npos) {
    throw SourceError(path + ": it is UTF-16, or not text; save it as UTF-8");
  }
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  IniFile file;
  IniSection* section = nullptr;
  std::string* value = nullptr;  // of the section's latest setting
  std::size_t setting_indent = 0;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) throw SourceError(text(path, ", line ", number, ": ", fault));
    };
    const std::string_view whole = take_line(rest);
    const std::string line = trimmed(whole);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;

    const std::size_t indent = whole.find_first_not_of(" \t");
    if (value != nullptr && indent > setting_indent) {
      value->append("\n").append(line);
    } else if (const std::size_t close = line.find(']'); line[0] == '[' && close != line.npos) {
      const auto [entry, is_new] = file.try_emplace(trimmed(line.substr(1, close - 1)));
      require(is_new, "this section is in the file twice; remove one");
      section = &entry->second;
      value = nullptr;
    } else {
      const std::size_t equals = line.find_first_of("=:");
      require(section != nullptr, "expected a section's name, such as [default]");
      require(equals != line.npos, "expected name = value");
      const auto [entry, is_new] = section->try_emplace(lower(trimmed(line.substr(0, equals))),
                                                        trimmed(line.substr(equals + 1)));
      require(is_new, "this setting is in its section twice; remove one");
      value = &entry->second;
      setting_indent = indent;
    }
  }
  return file;
}

/// The config file calls a profile's section [profile NAME], where the name may be in quotes. A
/// bare [NAME] is taken only if there is no such section.
const IniSection* find_profile(const IniFile& sections, AwsProfile::File file,
                               const std::string& name) {
  constexpr std::string_view kPrefix = "profile ";
  for (const auto& [title, section] : sections) {
    if (file == AwsProfile::File::config && title.starts_with(kPrefix) &&
        trimmed(title.substr(kPrefix.size()), " \t\"'") == name) {
      return &section;
    }
  }
  const auto bare = sections.find(name);
  return bare != sections.end() ? &bare->second : nullptr;
}

}  // namespace

AwsProfile::AwsProfile(File file, const std::string& name) {
  const bool is_config = file == File::config;
  path_ = from_environment({is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE"});
  if (path_.empty()) path_ = is_config ? "~/.aws/config" : "~/.aws/credentials";
  if (path_.starts_with("~/")) path_.replace(0, 1, from_environment({"HOME"}));
  std::ostringstream content;
  content << std::ifstream(path_).rdbuf();

  IniFile sections = parse_ini(content.str(), path_);
  const IniSection* found = find_profile(sections, file, name);
  if (found == nullptr) return;
  IniSection settings = *found;
  settings.merge(sections["DEFAULT"]);  // every section inherits from this one
  // The lines indented under "s3 =" are settings for S3, and go before the profile's general ones.
  IniSection for_s3;
  if (const std::string& nested = settings["s3"]; nested.starts_with('\n')) {
    for_s3 = parse_ini("[s3]" + nested, path_ + ", under 's3 ='")["s3"];
  }
  for_s3.merge(settings);
  settings_ = std::move(for_s3);
}

std::string AwsProfile::operator[](const std::string& setting) const {
  if (!has(setting)) return "";
  const std::string& value = settings_->at(setting);
  if (value.find('\n') != value.npos) {
    throw SourceError(text(path_, ": an indented line continues the value of ", setting,
                           "; put each setting on one line, and indent them all alike"));
  }
  for (const char* comment : {" #", "\t#", " ;", "\t;"}) {
    if (value.find(comment) == value.npos) continue;
    throw SourceError(text(path_, ": the value of ", setting, " ends in a comment, which AWS's ",
                           "tools take for part of it; move the comment to a line of its own"));
  }
  return value;
}

}  // namespace pinfeed::detail
