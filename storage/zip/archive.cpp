#include "storage/zip/archive.h"

#include <libdeflate.h>

#include <algorithm>
#include <cstring>

#include "core/text.h"
#include "pinfeed/error.h"
#include "storage/file_path.h"
#include "storage/local/read_file.h"
#include "storage/local/stamp.h"

namespace pinfeed::detail {
namespace {

constexpr std::uint16_t kStored = 0;
constexpr std::uint16_t kDeflated = 8;

/// A member may inflate to this size, or to this many times its packed size if that is more.
constexpr std::uint64_t kHarmlessBytes = 64 << 20;
constexpr std::uint64_t kMostInflation = 100;

std::string method_name(std::uint16_t method) {
  for (const auto& [number, name] : {std::pair{9, "Deflate64"},
                                     {12, "bzip2"},
                                     {14, "LZMA"},
                                     {93, "zstd"},
                                     {95, "xz"},
                                     {98, "PPMd"}}) {
    if (method == number) return name;
  }
  return text("method ", method);
}

void check_member_size(const ZipMember& member) {
  if (member.size > kHarmlessBytes && member.size / kMostInflation > member.packed_size) {
    throw SampleError(text("it would inflate from ", mebibytes(member.packed_size), " to ",
                           mebibytes(member.size), ", as a zip bomb does; above ",
                           mebibytes(kHarmlessBytes), " the limit is ", kMostInflation,
                           " times. If it is sound, unpack the archive"));
  }
  check_sample_size("the file", std::max(member.size, member.packed_size));
}

/// False unless it fills `into` exactly.
bool inflate_member(std::span<const std::uint8_t> packed, std::span<std::uint8_t> into) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  return libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), into.data(),
                                       into.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

const ZipMember* ZipArchive::find(std::string_view name) const {
  const std::string plain = without_dots(name);
  const auto found = std::ranges::lower_bound(
      directory_.members, plain, {}, [&](const ZipMember& each) { return directory_.name(each); });
  const bool is_there = found != directory_.members.end() && directory_.name(*found) == plain;
  return is_there && !plain.ends_with('/') ? &*found : nullptr;
}

std::vector<ListedFile> ZipArchive::list(std::string_view folder) const {
  const std::string prefix = without_dots(folder);
  std::vector<ListedFile> files;
  for (const ZipMember& member : directory_.members) {
    const std::string_view name = directory_.name(member);
    if (name.starts_with(prefix)) {
      files.push_back({std::string(name.substr(prefix.size())), {member.size}});
    }
  }
  return files;
}

void ZipArchive::read(const ZipMember& member, Sample& sample) const {
  check_method(member);
  check_member_size(member);
  if (member.packed_size == 0) {
    sample.bytes = {};
  } else if (member.method == kStored) {
    sample.bytes = read_packed(member, sample.allocate(member.extent));
  } else {
    std::vector<std::uint8_t> extent(member.extent);
    const std::span packed = read_packed(member, extent);
    if (!inflate_member(packed, sample.allocate(member.size))) {
      refuse_as_damaged("it does not inflate to its stated size");
    }
  }
  if (sample.bytes.size() != member.size) refuse_as_damaged("it does not have its stated size");
  if (libdeflate_crc32(0, sample.bytes.data(), sample.bytes.size()) != member.crc) {
    refuse_as_damaged("its CRC-32 is wrong");
  }
}

void ZipArchive::locate(const ZipMember& member, Wanted& wanted) const {
  if (member.packed_size == 0 || member.packed_size > kMaxFileBytes) return;
  wanted.requests.push_back(file_->request(member.offset, member.extent));
}

void ZipArchive::check_method(const ZipMember& member) const {
  if (!member.is_encrypted && (member.method == kStored || member.method == kDeflated)) return;
  throw SourceError(
      text(facts().name, ": its member ", directory_.name(member), " is ",
           member.is_encrypted ? "encrypted" : "compressed with " + method_name(member.method),
           ", and only plain stored or deflated ones can be read in place; unpack the archive"));
}

std::span<const std::uint8_t> ZipArchive::read_packed(const ZipMember& member,
                                                      std::span<std::uint8_t> into) const {
  const std::span bytes = into.first(file_->read(member.offset, into));
  if (bytes.size() < kZipHeaderBytes || std::memcmp(bytes.data(), "PK\3\4", 4) != 0) {
    refuse_as_damaged("its header is missing");
  }
  // The header ends with the lengths of the name and the extra fields, which follow it.
  const auto length_at = [&](std::size_t at) { return bytes[at] + 256U * bytes[at + 1]; };
  const std::uint64_t start = kZipHeaderBytes + length_at(26) + length_at(28);
  if (start + member.packed_size > bytes.size()) refuse_as_damaged("it overlaps what follows it");
  return bytes.subspan(start, member.packed_size);
}

void ZipArchive::refuse_as_damaged(const char* cause) const {
  // Reading a remote archive that has changed fails before it comes to this.
  if (!facts().is_remote && Stamp(facts().identity).value != facts().version) {
    throw SourceError(text(
        facts().name, ": the archive was changed after it was opened; open the dataset again"));
  }
  throw SampleError(text("it is damaged in its zip archive: ", cause));
}

}  // namespace pinfeed::detail
