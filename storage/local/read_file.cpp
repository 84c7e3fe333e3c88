#include "storage/local/read_file.h"

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <system_error>
#include <thread>

#include "core/files/file.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr int kAttempts = 4;

bool is_the_files_fault(int error) {
  return error == ENOENT || error == ENOTDIR || error == EACCES || error == EISDIR ||
         error == ESPIPE || error == ELOOP || error == ENAMETOOLONG;
}

}  // namespace

std::optional<std::size_t> size_of_file(const std::string& path) {
  std::error_code failed;
  const std::size_t bytes = std::filesystem::file_size(path, failed);
  return failed ? std::nullopt : std::optional(bytes);
}

void check_sample_size(const char* what, std::size_t bytes) {
  if (bytes <= kMaxFileBytes) return;
  throw SampleError(
      text(what, " has ", mebibytes(bytes), "; the limit is ", mebibytes(kMaxFileBytes)));
}

void pause_or_give_up(const std::string& path, const std::system_error& error, int attempt) {
  const int code = error.code().value();
  const std::string cause = code == ESPIPE ? "it is not a regular file" : error.code().message();
  if (is_the_files_fault(code)) throw SampleError("the file cannot be read: " + cause);
  if (attempt == kAttempts) {
    throw SourceError(text(path, ": reading failed ", kAttempts, " times: ", cause));
  }
  std::chrono::milliseconds pause(20);
  for (int i = 1; i < attempt; ++i) pause *= 5;
  std::this_thread::sleep_for(pause);
}

void read_file(const std::string& path, Sample& sample) {
  with_retries(path, [&] {
    const File file(path.c_str());
    check_sample_size("the file", file.size());
    const std::size_t count = file.read(0, sample.allocate(file.size()));
    sample.bytes = sample.bytes.first(count);
  });
}

}  // namespace pinfeed::detail
