#include "sources/annotations/yolo_lines.h"

#include <utility>

#include "core/spelling/lines.h"
#include "core/text.h"
#include "pinfeed/error.h"
#include "sources/annotations/hull.h"
#include "sources/annotations/spelled_numbers.h"
#include "sources/listing/encoding.h"

namespace pinfeed::detail {
namespace {

/// Removes the first word from `line` and returns it. Empty if no word is left.
std::string_view take_yolo_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  return word;
}

/// Whether the line is a box and then keypoints as x, y and a visibility flag of 0, 1 or 2. A
/// polygon along the image's edges has 0s and 1s there too, so those alone do not decide it.
bool has_visibilities(const YoloLine& line) {
  if (line.numbers.size() < 7 || line.numbers.size() % 3 != 1) return false;
  bool has_two = false;
  for (std::size_t i = 6; i < line.numbers.size(); i += 3) {
    const double flag = line.numbers[i];
    if (flag != 0 && flag != 1 && flag != 2) return false;
    has_two = has_two || flag == 2;
  }
  return has_two || line.numbers.size() % 2 != 0 || line.fits_pose(3);
}

void check_yolo_shape(const YoloLine& line) {
  const std::vector<double>& numbers = line.numbers;
  if (has_visibilities(line)) {
    throw SampleError(
        "it is a pose, with keypoints after its box, which Yolo does not read; "
        "Coco and FromSequence take keypoints");
  }
  if (numbers.size() < 4 || numbers.size() % 2 != 0) {
    throw SampleError(
        text("it has ", numbers.size(), " numbers after its class, where a box has ",
             "4 (centre x, centre y, width, height) and a polygon 2 for each vertex"));
  }
  for (const double number : numbers) {
    // Objects may reach somewhat past the image.
    if (number >= -0.5 && number <= 1.5) continue;
    throw SampleError(text("it has the coordinate ", number, ", where YOLO's are fractions of ",
                           "the image's sides, from 0 to 1"));
  }
  if (numbers.size() == 4 && std::min(numbers[2], numbers[3]) < 0) {
    throw SampleError("its box has a negative width or height");
  }
}

YoloLine parse_yolo_line(std::string_view rest, std::size_t classes) {
  const std::string_view first = take_yolo_word(rest);
  YoloLine line{spelled_whole_number(first).value_or(-1), {}};
  if (line.label < 0) {
    throw SampleError(text("it starts with '", first.substr(0, 40), "', which is no class id"));
  }
  if (classes != 0 && std::cmp_greater_equal(line.label, classes)) {
    throw SampleError(text("its class ", line.label, " is not among the ", classes, " classes"));
  }
  for (std::string_view word; !(word = take_yolo_word(rest)).empty();) {
    const std::optional<double> number = spelled_number(word);
    if (!number) throw SampleError(text("'", word.substr(0, 40), "' is not a number"));
    line.numbers.push_back(*number);
  }
  check_yolo_shape(line);
  return line;
}

BoundingBox box_about_centre(const std::vector<double>& numbers) {
  return {numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, numbers[0] + numbers[2] / 2,
          numbers[1] + numbers[3] / 2};
}

}  // namespace

BoundingBox YoloLine::box() const {
  if (numbers.size() == 4) return box_about_centre(numbers);
  PointHull hull;
  hull.add(numbers);
  return hull.box.value_or(BoundingBox{});
}

bool YoloLine::fits_pose(std::size_t stride) const {
  const auto holds = [](const BoundingBox& box, double x, double y) {
    constexpr double kSlack = 0.02;
    return x >= box.left - kSlack && x <= box.right + kSlack && y >= box.top - kSlack &&
           y <= box.bottom + kSlack;
  };
  const BoundingBox box = box_about_centre(numbers);
  const BoundingBox image{0, 0, 1, 1};
  for (std::size_t i = 4; i + 1 < numbers.size(); i += stride) {
    const bool is_unseen = numbers[i] == 0 && numbers[i + 1] == 0;
    if (!is_unseen && !holds(box, numbers[i], numbers[i + 1])) return false;
  }
  return numbers.size() > 4 && holds(image, box.left, box.top) &&
         holds(image, box.right, box.bottom);
}

std::vector<YoloLine> parse_yolo(std::string bytes, std::size_t classes) {
  try {
    bytes = listing::to_utf8(std::move(bytes), "");
  } catch (const SourceError&) {  // its message suggests options that only FileList has
    throw SampleError("it is not text");
  }
  std::vector<YoloLine> lines;
  std::string_view rest = bytes;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    if (line.find_first_not_of(" \t") == line.npos) continue;
    try {
      lines.push_back(parse_yolo_line(line, classes));
    } catch (const SampleError& error) {
      throw SampleError(text("line ", number, ": ", error.reason()));
    }
  }
  return lines;
}

}  // namespace pinfeed::detail
