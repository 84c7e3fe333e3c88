#include "sources/lmdb/datum.h"

#include "core/text.h"
#include "sources/shards/wire_reader.h"

namespace pinfeed::detail {
namespace {

enum DatumField : std::uint8_t {
  kDatumChannels = 1,
  kDatumHeight,
  kDatumWidth,
  kDatumData,
  kDatumLabel,
  kDatumFloats,
  kDatumEncoded
};

Datum read_datum_fields(ShardWindow& window, ByteRange message) {
  Datum datum;
  bool is_first = true;
  for (WireReader reader(window, message); reader.more(); is_first = false) {
    const WireReader::Field field = reader.field();
    const auto integer = [&] {
      if (field.type != WireReader::kVarint) WireReader::refuse();
      return static_cast<std::int32_t>(WireReader(window, field.value).varint());
    };
    if (field.number == kDatumChannels) {
      datum.channels = integer();
    } else if (field.number == kDatumHeight) {
      datum.height = integer();
    } else if (field.number == kDatumWidth) {
      datum.width = integer();
    } else if (field.number == kDatumData && field.type == WireReader::kDelimited) {
      datum.data = field.value;
    } else if (field.number == kDatumLabel) {
      datum.label = integer();
    } else if (field.number == kDatumFloats) {
      datum.has_floats = true;
    } else if (field.number == kDatumEncoded) {
      datum.encoded = integer() != 0;
    } else if (is_first || field.number < kDatumEncoded) {
      // Caffe's forks add fields with higher numbers, which are skipped. The first field must be
      // one of Caffe's own, so that no image file passes for a Datum.
      WireReader::refuse();
    }
  }
  return datum;
}

template <std::size_t kChannels>
void interleave_planes(std::span<const std::uint8_t> planes, std::span<std::uint8_t> pixels) {
  const std::size_t count = planes.size() / kChannels;
  const std::uint8_t* in = planes.data();
  std::uint8_t* out = pixels.data();
  for (std::size_t i = 0; i < count; ++i, out += kChannels) {
    out[0] = in[2 * count + i];
    out[1] = in[count + i];
    out[2] = in[i];
    if constexpr (kChannels == 4) out[3] = in[3 * count + i];
  }
}

}  // namespace

std::optional<Datum> Datum::parse(ShardWindow& window, ByteRange message) {
  if (message.size == 0) return {};
  try {
    return read_datum_fields(window, message);
  } catch (const WrongMessage&) {
    return {};
  }
}

std::string Datum::fault() const {
  if (data.size == 0) {
    return has_floats ? "the Datum has float_data, and pinfeed reads only 8-bit or encoded images"
                      : "the Datum has no image";
  }
  if (!is_raw()) return "";
  if (channels != 1 && channels != 3 && channels != 4) {
    return text("the Datum has ", channels, " channels, and pinfeed reads 1, 3 or 4");
  }
  const auto count = [](std::int32_t side) { return static_cast<std::uint64_t>(side); };
  if (height > 0 && width > 0 && count(channels) * count(height) * count(width) == data.size) {
    return "";
  }
  return text("the Datum has ", data.size, " bytes for ", channels, " x ", height, " x ", width,
              " pixels; if they are an image file, set its field 'encoded'");
}

void interleave_bgr_planes(std::span<const std::uint8_t> planes, int channels,
                           std::span<std::uint8_t> pixels) {
  if (channels == 3) {
    interleave_planes<3>(planes, pixels);
  } else {
    interleave_planes<4>(planes, pixels);
  }
}

}  // namespace pinfeed::detail
