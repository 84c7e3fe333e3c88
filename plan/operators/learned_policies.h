// The policies that AutoAugment's authors learned (Cubuk et al., arXiv 1805.09501, appendix A).
#pragma once

namespace pinfeed::detail {

enum class Change {
  identity,
  shear_x,
  shear_y,
  shift_x,
  shift_y,
  rotate,
  brightness,
  color,
  contrast,
  sharpness,
  posterize,
  solarize,
  autocontrast,
  equalize,
  invert
};

struct LearnedChange {
  Change change;
  int tenths;  ///< its probability
  int bin;
};

constexpr int kLearnedBins = 10;

/// In the order of AutoAugmentPolicy.
constexpr LearnedChange kLearnedPolicies[3][25][2] = {
    {
        {{Change::posterize, 4, 8}, {Change::rotate, 6, 9}},
        {{Change::solarize, 6, 5}, {Change::autocontrast, 6, 0}},
        {{Change::equalize, 8, 0}, {Change::equalize, 6, 0}},
        {{Change::posterize, 6, 7}, {Change::posterize, 6, 6}},
        {{Change::equalize, 4, 0}, {Change::solarize, 2, 4}},
        {{Change::equalize, 4, 0}, {Change::rotate, 8, 8}},
        {{Change::solarize, 6, 3}, {Change::equalize, 6, 0}},
        {{Change::posterize, 8, 5}, {Change::equalize, 10, 0}},
        {{Change::rotate, 2, 3}, {Change::solarize, 6, 8}},
        {{Change::equalize, 6, 0}, {Change::posterize, 4, 6}},
        {{Change::rotate, 8, 8}, {Change::color, 4, 0}},
        {{Change::rotate, 4, 9}, {Change::equalize, 6, 0}},
        {{Change::equalize, 0, 0}, {Change::equalize, 8, 0}},
        {{Change::invert, 6, 0}, {Change::equalize, 10, 0}},
        {{Change::color, 6, 4}, {Change::contrast, 10, 8}},
        {{Change::rotate, 8, 8}, {Change::color, 10, 2}},
        {{Change::color, 8, 8}, {Change::solarize, 8, 7}},
        {{Change::sharpness, 4, 7}, {Change::invert, 6, 0}},
        {{Change::shear_x, 6, 5}, {Change::equalize, 10, 0}},
        {{Change::color, 4, 0}, {Change::equalize, 6, 0}},
        {{Change::equalize, 4, 0}, {Change::solarize, 2, 4}},
        {{Change::solarize, 6, 5}, {Change::autocontrast, 6, 0}},
        {{Change::invert, 6, 0}, {Change::equalize, 10, 0}},
        {{Change::color, 6, 4}, {Change::contrast, 10, 8}},
        {{Change::equalize, 8, 0}, {Change::equalize, 6, 0}},
    },
    {
        {{Change::invert, 1, 0}, {Change::contrast, 2, 6}},
        {{Change::rotate, 7, 2}, {Change::shift_x, 3, 9}},
        {{Change::sharpness, 8, 1}, {Change::sharpness, 9, 3}},
        {{Change::shear_y, 5, 8}, {Change::shift_y, 7, 9}},
        {{Change::autocontrast, 5, 0}, {Change::equalize, 9, 0}},
        {{Change::shear_y, 2, 7}, {Change::posterize, 3, 7}},
        {{Change::color, 4, 3}, {Change::brightness, 6, 7}},
        {{Change::sharpness, 3, 9}, {Change::brightness, 7, 9}},
        {{Change::equalize, 6, 0}, {Change::equalize, 5, 0}},
        {{Change::contrast, 6, 7}, {Change::sharpness, 6, 5}},
        {{Change::color, 7, 7}, {Change::shift_x, 5, 8}},
        {{Change::equalize, 3, 0}, {Change::autocontrast, 4, 0}},
        {{Change::shift_y, 4, 3}, {Change::sharpness, 2, 6}},
        {{Change::brightness, 9, 6}, {Change::color, 2, 8}},
        {{Change::solarize, 5, 2}, {Change::invert, 0, 0}},
        {{Change::equalize, 2, 0}, {Change::autocontrast, 6, 0}},
        {{Change::equalize, 2, 0}, {Change::equalize, 6, 0}},
        {{Change::color, 9, 9}, {Change::equalize, 6, 0}},
        {{Change::autocontrast, 8, 0}, {Change::solarize, 2, 8}},
        {{Change::brightness, 1, 3}, {Change::color, 7, 0}},
        {{Change::solarize, 4, 5}, {Change::autocontrast, 9, 0}},
        {{Change::shift_y, 9, 9}, {Change::shift_y, 7, 9}},
        {{Change::autocontrast, 9, 0}, {Change::solarize, 8, 3}},
        {{Change::equalize, 8, 0}, {Change::invert, 1, 0}},
        {{Change::shift_y, 7, 9}, {Change::autocontrast, 9, 0}},
    },
    {
        {{Change::shear_x, 9, 4}, {Change::invert, 2, 0}},
        {{Change::shear_y, 9, 8}, {Change::invert, 7, 0}},
        {{Change::equalize, 6, 0}, {Change::solarize, 6, 6}},
        {{Change::invert, 9, 0}, {Change::equalize, 6, 0}},
        {{Change::equalize, 6, 0}, {Change::rotate, 9, 3}},
        {{Change::shear_x, 9, 4}, {Change::autocontrast, 8, 0}},
        {{Change::shear_y, 9, 8}, {Change::invert, 4, 0}},
        {{Change::shear_y, 9, 5}, {Change::solarize, 2, 6}},
        {{Change::invert, 9, 0}, {Change::autocontrast, 8, 0}},
        {{Change::equalize, 6, 0}, {Change::rotate, 9, 3}},
        {{Change::shear_x, 9, 4}, {Change::solarize, 3, 3}},
        {{Change::shear_y, 8, 8}, {Change::invert, 7, 0}},
        {{Change::equalize, 9, 0}, {Change::shift_y, 6, 6}},
        {{Change::invert, 9, 0}, {Change::equalize, 6, 0}},
        {{Change::contrast, 3, 3}, {Change::rotate, 8, 4}},
        {{Change::invert, 8, 0}, {Change::shift_y, 0, 2}},
        {{Change::shear_y, 7, 6}, {Change::solarize, 4, 8}},
        {{Change::invert, 6, 0}, {Change::rotate, 8, 4}},
        {{Change::shear_y, 3, 7}, {Change::shift_x, 9, 3}},
        {{Change::shear_x, 1, 6}, {Change::invert, 6, 0}},
        {{Change::solarize, 7, 2}, {Change::shift_y, 6, 7}},
        {{Change::shear_y, 8, 4}, {Change::invert, 8, 0}},
        {{Change::shear_x, 7, 9}, {Change::shift_y, 8, 3}},
        {{Change::shear_y, 8, 5}, {Change::autocontrast, 7, 0}},
        {{Change::shear_x, 7, 2}, {Change::invert, 1, 0}},
    },
};

}  // namespace pinfeed::detail
