#include "sources/shards/inflate.h"

#include <zlib.h>

#include <memory>

#include "core/text.h"

namespace pinfeed::detail {

bool is_deflated(std::string_view head) {
  for (const auto& [magic, name] : {std::pair{"BZh", "bzip2"},
                                    {"\3757zXZ", "xz"},
                                    {"\x28\xb5\x2f\xfd", "zstd"},
                                    {"PK\3\4", "zip"}}) {
    if (head.starts_with(magic)) {
      throw ShardDamage(text("it is compressed with ", name, "; unpack it first, or use gzip"));
    }
  }
  return std::ranges::any_of(std::initializer_list<const char*>{"\x1f\x8b", "\x78\x01", "\x78\x5e",
                                                                "\x78\x9c", "\x78\xda"},
                             [&](const char* magic) { return head.starts_with(magic); });
}

void inflate_shard(ShardWindow& packed, const std::function<void(std::string_view)>& out) {
  constexpr int kEitherHeader = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, kEitherHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  std::string buffer(std::size_t{1} << 18, '\0');
  int status = Z_OK;
  for (std::uint64_t at = 0;;) {
    if (stream.avail_in == 0 && at < packed.size()) {
      const std::string_view input = packed.view_up_to(at, buffer.size());
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
      stream.avail_in = input.size();
      at += input.size();
    }
    if (status == Z_STREAM_END) {  // padding may follow, or another stream, as bgzip writes them
      for (; stream.avail_in != 0 && *stream.next_in == 0; --stream.avail_in) ++stream.next_in;
      if (stream.avail_in == 0 && at == packed.size()) return;
      if (stream.avail_in == 0) continue;
      inflateReset(&stream);
    }
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw ShardDamage("it is truncated: its gzip stream does not end");
    if (status != Z_OK && status != Z_STREAM_END) {
      throw ShardDamage(text("its gzip stream is damaged: ",
                             stream.msg != nullptr ? stream.msg : zError(status)));
    }
    out({buffer.data(), buffer.size() - stream.avail_out});
  }
}

}  // namespace pinfeed::detail
