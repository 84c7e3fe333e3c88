#include "sources/read_file.h"

#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

#include "core/file.h"
#include "core/text.h"
#include "pinfeed/error.h"

namespace pinfeed::detail {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 30;
constexpr int kAttempts = 4;

bool is_the_files_fault(int error) {
  return error == ENOENT || error == ENOTDIR || error == EACCES || error == EISDIR ||
         error == ESPIPE || error == ELOOP || error == ENAMETOOLONG;
}

}  // namespace

void read_file(const std::string& path, Sample& sample) {
  std::chrono::milliseconds pause(20);
  for (int attempt = 1;; ++attempt, pause *= 5) {
    try {
      const File file(path.c_str());
      if (file.size() > kMaxFileBytes) {
        throw SampleError(text("the file has ", mebibytes(file.size()), "; the limit is ",
                               mebibytes(kMaxFileBytes)));
      }
      const std::size_t count = file.read(0, sample.allocate(file.size()));
      sample.bytes = sample.bytes.first(count);
      return;
    } catch (const std::system_error& error) {
      const int code = error.code().value();
      const std::string cause =
          code == ESPIPE ? "it is not a regular file" : error.code().message();
      if (is_the_files_fault(code)) throw SampleError("the file cannot be read: " + cause);
      if (attempt == kAttempts) {
        throw SourceError(text(path, ": reading failed ", kAttempts, " times: ", cause));
      }
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace pinfeed::detail
