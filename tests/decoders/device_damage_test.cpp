// Whatever is wrong with a file, the device gives the host's pixels or the host's error.
#include <algorithm>
#include <array>
#include <functional>

#include "decoders/jpeg/header.h"
#include "pinfeed/pinfeed.h"
#include "tests/support/both_decoders.h"

namespace pinfeed::test {
namespace {

int scan_start(const Bytes& file) {
  return static_cast<int>(detail::read_jpeg_header(file).scan_offset);
}

/// The offset of the first such marker.
int find_marker(const Bytes& file, std::uint8_t code) {
  const std::array<std::uint8_t, 2> marker{0xff, code};
  return static_cast<int>(std::search(file.begin(), file.end(), marker.begin(), marker.end()) -
                          file.begin());
}

void cut_and_end(Bytes& file, int length) {
  file.resize(length);
  file.insert(file.end(), {0xff, 0xd9});
}

class DamagedScans : public BothDecoders {
 protected:
  std::vector<Bytes> draw_files(int count, const std::function<void(Bytes&)>& damage) {
    std::vector<Bytes> files;
    for (int i = 0; i < count; ++i) {
      damage(files.emplace_back(make_jpeg(draw_spec({draw(9, 70), draw(9, 70)}))));
    }
    return files;
  }
  int draw_in_scan(const Bytes& file) {
    return draw(scan_start(file), static_cast<int>(file.size()) - 3);
  }
  void flip_bit(Bytes& file, int at) { file.at(at) ^= 1 << draw(0, 7); }

  /// An error costs its whole batch, so files that may have one go singly.
  Outcome compare_singly(std::vector<Bytes> files) const {
    return compare(std::move(files), crop, {.batch_size = 1, .max_pixels = 1 << 20});
  }

  const Graph crop{RandomResizedCrop{.size = 40, .scale = {0.3, 1}}};
};
INSTANTIATE_TEST_SUITE_P(, DamagedScans, testing::ValuesIn(device_routes()), route_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DamagedScans);

TEST_P(DamagedScans, FlippedBitsGiveTheHostsPixels) {
  std::vector<Bytes> files = draw_files(600, [&](Bytes& file) {
    for (int flips = draw(1, 4); flips > 0; --flips) flip_bit(file, draw_in_scan(file));
  });
  for (int i = 0; i < 8; ++i) {  // of several tiles
    Bytes& file =
        files.emplace_back(make_jpeg({.size = 500, .restart = i % 2 * 99, .quality = 90}));
    flip_bit(file, draw_in_scan(file));
  }
  auto [stats, errors] = compare(files, crop, {.batch_size = 64});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.decoded_on_device, 100U);
  EXPECT_GT(stats.host_reasons["flagged"], 50U);
}

TEST_P(DamagedScans, RandomBytesGiveTheHostsPixels) {
  const std::vector<Bytes> files = draw_files(200, [&](Bytes& file) {
    const int length = draw_in_scan(file);
    const int low = draw(0, 254);
    const int high = draw(low, 254);
    file.resize(length);
    for (int i = draw(0, 3000); i > 0; --i) file.push_back(draw(low, high));
    cut_and_end(file, static_cast<int>(file.size()));
  });
  auto [stats, errors] = compare(files, crop, {.batch_size = 64});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.decoded_on_device, 0U);
  EXPECT_GT(stats.host_reasons["flagged"], 0U);
}

TEST_P(DamagedScans, FilesCutShortAreRefusedUnlessAllowed) {
  const std::vector<Bytes> files =
      draw_files(30, [&](Bytes& file) { file.resize(draw_in_scan(file)); });
  EXPECT_EQ(compare_singly(files).errors, 30U);
  const auto [stats, errors] = compare(files, crop, {.batch_size = 30, .allow_truncated = true});
  EXPECT_EQ(errors, 0U);
  EXPECT_EQ(stats.host_reasons, (Reasons{{"format", 30}}));
}

TEST_P(DamagedScans, ScansThatEndEarlyGiveTheHostsPixels) {
  std::vector<Bytes> files =
      draw_files(150, [&](Bytes& file) { cut_and_end(file, draw_in_scan(file)); });
  for (Bytes& file : draw_files(100, [&](Bytes& file) {  // by only a byte or two
         cut_and_end(file, std::max(scan_start(file), static_cast<int>(file.size()) - draw(3, 4)));
       })) {
    files.push_back(std::move(file));
  }
  auto [stats, errors] = compare(files, {Resize{Size(40)}}, {.batch_size = 64});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.host_reasons["flagged"], 100U);
}

TEST_P(DamagedScans, StrayAndMisplacedMarkersGiveTheHostsPixels) {
  std::vector<Bytes> files = draw_files(300, [&](Bytes& file) {
    constexpr std::array<std::uint8_t, 11> kCodes{0x00, 0x01, 0x02, 0xc4, 0xd0, 0xd3,
                                                  0xd8, 0xd9, 0xda, 0xfe, 0xff};
    const int at = draw_in_scan(file);
    file.insert(file.begin() + at, {0xff, kCodes[draw(0, kCodes.size() - 1)]});
  });
  const Bytes sound = make_jpeg({.size = 64, .restart = 2});
  const int second = find_marker(sound, 0xd1);
  for (int code = 0xd0; code <= 0xd9; ++code) files.emplace_back(sound).at(second + 1) = code;
  for (const Bytes& extra : {Bytes{0xff, 0xff}, Bytes{0xff, 0xff, 0}, Bytes{0}, Bytes(300, 0x55)}) {
    Bytes& file = files.emplace_back(sound);
    file.insert(file.begin() + second, extra.begin(), extra.end());
  }
  for (const int gone : {2, find_marker(sound, 0xd2) - second}) {  // a marker, and a whole segment
    Bytes& file = files.emplace_back(sound);
    file.erase(file.begin() + second, file.begin() + second + gone);
  }
  auto [stats, errors] = compare(files, crop, {.batch_size = 64});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.decoded_on_device, 0U);
  EXPECT_GT(stats.host_reasons["format"], 0U);
  EXPECT_GT(stats.host_reasons["flagged"], 0U);
}

TEST_P(DamagedScans, ImpossibleTablesGiveTheHostsError) {
  const Bytes sound = make_jpeg({.size = 40});
  const int counts = find_marker(sound, 0xc4) + 5;  // of the DC codes of each length: 0, 1, 5, 1...
  std::vector<Bytes> files;
  const auto add = [&](std::initializer_list<std::pair<int, int>> changes) {
    Bytes& file = files.emplace_back(sound);
    for (const auto& [at, value] : changes) file.at(at) = value;
  };
  add({{counts, 3}, {counts + 2, 2}});        // three codes of one bit
  add({{counts + 7, 2}, {counts + 8, 0}});    // a code of all ones
  add({{counts + 15, 255}});                  // more codes than symbols
  add({{counts + 16, 16}});                   // a DC difference of 16 bits
  add({{counts - 1, 4}});                     // a fifth table
  add({{scan_start(sound) - 8, 0x33}});       // Huffman tables that are not there
  add({{find_marker(sound, 0xc0) + 12, 3}});  // a quantiser that is not there
  EXPECT_EQ(compare_singly(files).errors, files.size());
}

TEST_P(DamagedScans, AlteredTablesGiveTheHostsPixels) {
  // These keep the tables valid, but ask for runs, sizes and ranges that no encoder writes.
  const std::vector<Bytes> files = draw_files(400, [&](Bytes& file) {
    const detail::JpegHeader header = detail::read_jpeg_header(file);
    const int which = draw(0, 2);
    const detail::Bytes table =
        which == 2 ? header.quantizers[0] : header.huffman[which][0].subspan(16);
    const int at = draw(0, std::min(static_cast<int>(table.size()) - 1, 20));
    file.at(table.data() - file.data() + at) = draw(0, which == 0 ? 15 : 255);
  });
  auto [stats, errors] = compare(files, crop, {.batch_size = 64});
  EXPECT_EQ(errors, 0U);
  EXPECT_GT(stats.decoded_on_device, 100U);
  EXPECT_GT(stats.host_reasons["flagged"], 20U);
}

TEST_P(DamagedScans, FlippedHeaderBitsGiveTheHostsPixelsOrError) {
  std::vector<Bytes> files =
      draw_files(150, [&](Bytes& file) { flip_bit(file, draw(0, scan_start(file) - 1)); });
  // Tables are most of a header, so aim at the frame, restart and scan headers too.
  const Bytes sound = make_jpeg({.size = {35, 50}, .restart = 3});
  for (const auto& [code, length] : {std::pair(0xc0, 19), {0xdd, 6}, {0xda, 14}}) {
    for (int i = 0; i < 3 * length; ++i) {
      flip_bit(files.emplace_back(sound), find_marker(sound, code) + i / 3);
    }
  }
  const auto [stats, errors] = compare_singly(files);
  EXPECT_GT(errors, 20U);
  EXPECT_GT(stats.decoded_on_device, 20U);
}

TEST_P(DamagedScans, FlaggedSamplesAreRepairedInEveryViewAndDtype) {
  std::vector<Bytes> files;
  for (std::uint64_t i = 0; i < 14; ++i) {
    Bytes& file =
        files.emplace_back(make_jpeg({.size = {48, 56}, .seed = i, .orientation = draw(1, 8)}));
    if (i % 3 == 1) cut_and_end(file, scan_start(file) + 300);
  }
  Graph graph;
  graph.output("whole", graph.input().then(Resize{Size(21, 13)}));
  graph.output("part", graph.input().then(RandomResizedCrop{9}).then(Normalize{{0.4}, {0.2}}));
  for (const LoaderOptions& options : std::vector<LoaderOptions>{
           {.batch_size = 5},  // uint8 beside float32
           {.batch_size = 14, .dtype = DType::float16, .layout = Layout::channels_last},
           {.batch_size = 4,
           .fields = {"part", "index", "whole"},
           .dtype = DType::bfloat16,
           .color = Color::gray}}) {
    const auto [stats, errors] = compare(files, graph, options);
    EXPECT_EQ(stats.host_reasons, (Reasons{{"flagged", 5}}));
    EXPECT_EQ(stats.decoded_on_device, 9U);
  }
}

}  // namespace
}  // namespace pinfeed::test
