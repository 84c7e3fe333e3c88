// Reads every member of libFuzzer's bytes as a zip archive, and also takes their start for a path.
// Seed it with a few small archives.
//
// Links: storage/zip/*.cpp storage/file_path.cpp storage/url.cpp storage/local/read_file.cpp
// Links: storage/local/stamp.cpp core/files/file.cpp -lzip -ldeflate
#include <cstdlib>

#include "core/messages/warnings.h"
#include "pinfeed/error.h"
#include "storage/file_path.h"
#include "storage/zip/archive.h"

namespace pinfeed::detail {
namespace {

class BytesAsFile final : public StoredFile {
 public:
  explicit BytesAsFile(std::string_view bytes)
      : StoredFile({"a.zip", "a.zip", bytes.size(), 0, {}, /*is_remote=*/true}), bytes_(bytes) {}

  std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const override {
    if (offset > bytes_.size()) return 0;
    return bytes_.copy(reinterpret_cast<char*>(into.data()), into.size(), offset);
  }
  Request request(std::uint64_t offset, std::uint64_t size) const override {
    if (offset > bytes_.size() || size > bytes_.size() - offset) std::abort();
    return {};
  }
  ReadAt stream() const override { return std::bind_front(&BytesAsFile::read, this); }

 private:
  std::string_view bytes_;
};

void read_every_member(std::string_view bytes) {
  const ZipArchive archive(std::make_shared<BytesAsFile>(bytes));
  for (const ListedFile& file : archive.list("")) {
    const ZipMember* member = archive.find(file.name);
    if (member == nullptr) continue;
    Wanted wanted;
    archive.locate(*member, wanted);
    try {
      Sample sample;
      archive.read(*member, sample);
      if (sample.bytes.size() != file.info.size) std::abort();
    } catch (const SampleError&) {  // the other members may be sound
    }
  }
}

void take_as_path(std::string_view path) {
  for (const std::string_view start : {"", "http://", "s3://", "zip://"}) {
    const std::string folder = std::string(start).append(path.substr(0, path.size() / 2));
    const std::string file = path_from(folder, path.substr(path.size() / 2));
    for (const ZipPath& zip : possible_zip_paths(file)) without_dots(zip.member);
    spelled_as_on_disk(listed_path(folder_of_file(file), shown_file(file)));
  }
}

}  // namespace
}  // namespace pinfeed::detail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  pinfeed::detail::take_as_path(bytes.substr(0, 40));
  std::vector<std::string> warnings;
  const pinfeed::detail::HeldWarnings held(warnings);
  try {
    pinfeed::detail::read_every_member(bytes);
  } catch (const pinfeed::SourceError&) {  // the right answer to most inputs
  }
  return 0;
}
