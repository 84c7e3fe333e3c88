#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pinfeed::detail {

/// A regular file, open for reading. Failures are std::system_error.
class File {
 public:
  explicit File(const char* path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// As it was when opened.
  std::size_t size() const { return size_; }
  /// Returns how many bytes it read, which is fewer than asked only at the end of the file.
  std::size_t read(std::size_t offset, std::span<std::uint8_t> into) const;

 private:
  int descriptor_;
  std::size_t size_ = 0;
};

}  // namespace pinfeed::detail
