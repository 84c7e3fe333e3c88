#include "pinfeed/sources/file_list.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "pinfeed/error.h"
#include "tests/support/throws.h"

namespace pinfeed {
namespace {

class FileListTest : public testing::Test {
 protected:
  FileListTest() { std::filesystem::create_directories(root_); }
  ~FileListTest() override { std::filesystem::remove_all(root_); }

  std::filesystem::path write(const std::string& name, const std::string& content) const {
    std::ofstream(root_ / name) << content;
    return root_ / name;
  }

  std::filesystem::path root_ = testing::TempDir() + "file-list-" + std::to_string(getpid());
};

TEST_F(FileListTest, ReadsBytesLabelAndColumns) {
  write("b.jpg", "four");
  const auto source = read_file_list(write("l.csv", "path,label,w\na.jpg,dog,1\nb.jpg,cat,.5\n"));
  Sample sample;
  source->read(1, sample);
  EXPECT_EQ(std::string(sample.bytes.begin(), sample.bytes.end()), "four");
  EXPECT_EQ(sample.columns.at("label"), Value(std::int64_t{0}));
  EXPECT_EQ(sample.columns.at("w"), Value(0.5));
  EXPECT_EQ(source->classes(), (std::vector<std::string>{"cat", "dog"}));
  EXPECT_EQ(source->typical_bytes(), 4U);
  EXPECT_TRUE(test::throws<SampleError>("cannot be read", [&] { source->read(0, sample); }));
}

TEST_F(FileListTest, DigestFollowsOrderAndLabelsButNotPlaceOrFormat) {
  const auto digest = [](const std::vector<std::string>& paths, std::vector<std::int64_t> labels) {
    return file_list(paths, {.labels = std::move(labels)})->digest();
  };
  const std::uint64_t usual = digest({"x/a.jpg", "y/b.jpg"}, {0, 1});
  EXPECT_EQ(digest({"/data/x/a.jpg", "/data/y/b.jpg"}, {0, 1}), usual);
  EXPECT_EQ(read_file_list(write("l.txt", "x\\a.jpg 0\r\ny\\b.jpg 1"))->digest(), usual);
  EXPECT_NE(digest({"y/b.jpg", "x/a.jpg"}, {0, 1}), usual);
  EXPECT_NE(digest({"x/a.jpg", "y/b.jpg"}, {1, 0}), usual);
}

}  // namespace
}  // namespace pinfeed
