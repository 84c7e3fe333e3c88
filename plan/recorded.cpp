#include "plan/recorded.h"

#include <stdexcept>
#include <tuple>
#include <utility>

#include "plan/outline.h"

namespace pinfeed::detail {
namespace {

/// Gives a plan's numbers one after another.
class Playback {
 public:
  explicit Playback(std::span<const double> numbers) : rest_(numbers) {}

  bool is_done() const { return rest_.empty(); }

  template <class T = double>
  T next() {
    if (rest_.empty()) throw std::logic_error("a recorded plan ends within a step");
    const double number = std::exchange(rest_, rest_.subspan(1)).front();
    if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(static_cast<int>(number));
    } else {
      return static_cast<T>(number);
    }
  }

  template <std::size_t kCount, class T = double>
  std::array<T, kCount> several() {
    std::array<T, kCount> numbers;
    for (T& number : numbers) number = next<T>();
    return numbers;
  }

  Size size() {
    const auto [width, height] = several<2, int>();
    return {height, width};
  }

  Fill fill() { return std::make_from_tuple<Fill>(several<3, int>()); }

 private:
  std::span<const double> rest_;
};

template <std::size_t kCount>
void play_warp(Playback& numbers, Plan& plan,
               void (Plan::*warp)(const std::array<double, kCount>&, Size, Interpolation, Fill)) {
  const auto matrix = numbers.several<kCount>();
  const Size size = numbers.size();
  const auto interpolation = numbers.next<Interpolation>();
  (plan.*warp)(matrix, size, interpolation, numbers.fill());
}

void play_step(Playback& numbers, Plan& plan) {
  switch (numbers.next<RecordedStep>()) {
    case RecordedStep::crop: {
      const auto [x, y, width, height] = numbers.several<4, int>();
      return plan.crop({x, y, width, height});
    }
    case RecordedStep::resize: {
      const Size size = numbers.size();
      return plan.resize(size, numbers.next<Interpolation>());
    }
    case RecordedStep::flip_horizontally:
      return plan.flip_horizontally();
    case RecordedStep::flip_vertically:
      return plan.flip_vertically();
    case RecordedStep::pad: {
      const auto padding = std::make_from_tuple<Padding>(numbers.several<4, int>());
      const auto mode = numbers.next<PaddingMode>();
      return plan.pad(padding, mode, numbers.fill());
    }
    case RecordedStep::affine:
      return play_warp(numbers, plan, &Plan::warp);
    case RecordedStep::perspective:
      return play_warp(numbers, plan, &Plan::perspective);
    case RecordedStep::brightness:
      return plan.adjust_brightness(numbers.next());
    case RecordedStep::contrast:
      return plan.adjust_contrast(numbers.next());
    case RecordedStep::saturation:
      return plan.adjust_saturation(numbers.next());
    case RecordedStep::sharpness:
      return plan.adjust_sharpness(numbers.next());
    case RecordedStep::hue:
      return plan.adjust_hue(numbers.next());
    case RecordedStep::gray:
      return plan.grayscale(plan.channels());
    case RecordedStep::autocontrast:
      return plan.autocontrast();
    case RecordedStep::equalize:
      return plan.equalize();
    case RecordedStep::permute:
      return plan.permute_channels(numbers.several<3, int>());
    case RecordedStep::look_up:
      return plan.look_up(numbers.several<256, Pixel>());
    case RecordedStep::pillow_blur: {
      const auto [x, y] = numbers.several<2>();
      return plan.pillow_blur(x, y);
    }
    case RecordedStep::gaussian_blur: {
      const Size kernel = numbers.size();
      const auto [x, y] = numbers.several<2>();
      return plan.gaussian_blur(kernel, x, y);
    }
  }
  throw std::logic_error("a recorded plan has an unknown step");
}

}  // namespace

void play_back(std::span<const double> numbers, Plan& plan) {
  for (Playback rest(numbers); !rest.is_done();) play_step(rest, plan);
}

void RecordedView::outline(Outline& outline) const {
  outline.works_on(Reach::image);
  outline.size = size;
  full(outline).channel_count = values.size() == 256 ? 1 : 3;
  full(outline).values = values;
}

}  // namespace pinfeed::detail
