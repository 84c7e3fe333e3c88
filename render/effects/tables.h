// Changes that depend on the whole image. Each turns one channel's histogram, in place, into the
// table of its new levels, in Pillow's arithmetic.
#pragma once

// `counts` is the histogram of the gray levels.
FUNCTION void contrast_table(LOCAL int* counts, float factor) {
  long sum = 0, pixels = 0;
  for (int level = 0; level < 256; ++level) {
    sum += (long)level * counts[level];
    pixels += counts[level];
  }
  const int mean = (int)((2 * sum + pixels) / (2 * pixels));
  for (int level = 0; level < 256; ++level) counts[level] = blend_level(mean, level, factor);
}

// Rounds to the 53 bits of a double, which not every device has.
FUNCTION long as_in_double(long value) {
  long unit = 1;
  while (value >= unit << 53) unit *= 2;
  return unit == 1 ? value : (value + unit / 2 - ((value & unit) != 0 ? 0 : 1)) & -unit;
}

FUNCTION void autocontrast_table(LOCAL int* counts) {
  int low = 0, high = 255;
  while (counts[low] == 0) ++low;
  while (counts[high] == 0) --high;
  if (low == high) {
    low = 0;
    high = 255;
  }
  // Pillow takes level * scale - low * scale in doubles, which can fall just short of a whole
  // level.
  const int span = high - low;
  int point = 52;
  while (span << (53 - point) <= 255) --point;
  const long scale = ((255L << (point + 1)) / span + 1) / 2;
  const long offset = as_in_double(low * scale);
  for (int level = 0; level < 256; ++level) {
    const long stretched = as_in_double(as_in_double(level * scale) - offset);
    counts[level] = level < low ? 0 : min((int)(stretched >> point), 255);
  }
}

FUNCTION void equalize_table(LOCAL int* counts) {
  int pixels = 0, brightest = 0;
  for (int level = 0; level < 256; ++level) {
    pixels += counts[level];
    if (counts[level] != 0) brightest = counts[level];
  }
  const int step = (pixels - brightest) / 255;
  int below = step / 2;
  for (int level = 0; level < 256; ++level) {
    const int count = counts[level];
    counts[level] = step == 0 ? level : min(below / step, 255);
    below += count;
  }
}
