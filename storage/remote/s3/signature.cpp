#include "storage/remote/s3/signature.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "core/spelling/lower.h"

namespace pinfeed::detail {
namespace {

const unsigned char* as_unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string hmac_sha256(std::string_view key, std::string_view message) {
  std::string code(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_unsigned(message), message.size(),
       reinterpret_cast<unsigned char*>(code.data()), nullptr);
  return code;
}

std::string in_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : bytes) digits += {kDigits[byte >> 4], kDigits[byte & 15]};
  return digits;
}

std::string sha256_in_hex(std::string_view message) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(as_unsigned(message), message.size(), reinterpret_cast<unsigned char*>(hash.data()));
  return in_hex(hash);
}

}  // namespace

std::vector<std::string> signing_headers(const UnsignedRequest& request,
                                         const Credentials& credentials, std::time_t now) {
  static const std::string of_no_body = sha256_in_hex("");
  std::tm utc{};
  gmtime_r(&now, &utc);
  std::array<char, 32> spelled{};
  const std::string time(spelled.data(),
                         std::strftime(spelled.data(), spelled.size(), "%Y%m%dT%H%M%SZ", &utc));
  const std::string day = time.substr(0, 8);

  std::map<std::string, std::string> covered{
      {"host", request.host}, {"x-amz-content-sha256", of_no_body}, {"x-amz-date", time}};
  if (!credentials.token.empty()) covered["x-amz-security-token"] = credentials.token;
  std::vector<std::string> lines;
  lines.reserve(covered.size() + 1);
  for (const auto& [name, value] : covered)
    lines.push_back(std::string(name).append(": ").append(value));
  for (const auto& [name, value] : request.headers) {
    if (lower(name).starts_with("x-amz-")) covered[lower(name)] = value;
  }

  std::string canonical =
      (request.is_head ? "HEAD\n" : "GET\n") + request.path + "\n" + request.query + "\n";
  std::string names;
  for (const auto& [name, value] : covered) {
    canonical.append(name).append(":").append(value).append("\n");
    names.append(names.empty() ? "" : ";").append(name);
  }
  canonical += "\n" + names + "\n" + of_no_body;

  const std::string scope = day + "/" + request.region + "/s3/aws4_request";
  std::string key = "AWS4" + credentials.secret;
  for (const std::string_view part :
       std::initializer_list<std::string_view>{day, request.region, "s3", "aws4_request"}) {
    key = hmac_sha256(key, part);
  }
  const std::string signature = hmac_sha256(
      key, "AWS4-HMAC-SHA256\n" + time + "\n" + scope + "\n" + sha256_in_hex(canonical));
  lines.push_back("Authorization: AWS4-HMAC-SHA256 Credential=" + credentials.key_id + "/" + scope +
                  ", SignedHeaders=" + names + ", Signature=" + in_hex(signature));
  return lines;
}

}  // namespace pinfeed::detail
