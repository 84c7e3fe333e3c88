// Changes that depend on the whole image, in Pillow's arithmetic. Each has one function that
// surveys a channel's histogram, and one that gives a level's new value, so a device can do all
// levels at once.
#pragma once

// The mean gray level, rounded, from the histogram of the gray levels.
FUNCTION int mean_level(LOCAL const int* counts) {
  long sum = 0, pixels = 0;
  for (int level = 0; level < 256; ++level) {
    sum += (long)level * counts[level];
    pixels += counts[level];
  }
  return (int)((2 * sum + pixels) / (2 * pixels));
}

// Rounds to the 53 bits of a double, which not every device has.
FUNCTION long as_in_double(long value) {
  long unit = 1;
  while (value >= unit << 53) unit *= 2;
  return unit == 1 ? value : (value + unit / 2 - ((value & unit) != 0 ? 0 : 1)) & -unit;
}

// The lowest level that occurs, plus 256 times the highest.
FUNCTION int level_range(LOCAL const int* counts) {
  int low = 0, high = 255;
  while (counts[low] == 0) ++low;
  while (counts[high] == 0) --high;
  return low == high ? 255 << 8 : low | high << 8;
}

// Pillow takes level * scale - low * scale in doubles, which can fall just short of a whole level.
FUNCTION int stretched_level(int range, int level) {
  const int low = range & 255, span = (range >> 8) - low;
  if (level < low) return 0;
  int point = 52;
  while (span << (53 - point) <= 255) --point;
  const long scale = ((255L << (point + 1)) / span + 1) / 2;
  const long stretched = as_in_double(as_in_double(level * scale) - as_in_double(low * scale));
  return min((int)(stretched >> point), 255);
}

// Replaces each count by the sum of those below it. Returns how many pixels each new level gets.
FUNCTION int accumulate_counts(LOCAL int* counts) {
  int pixels = 0, brightest = 0;
  for (int level = 0; level < 256; ++level) {
    const int count = counts[level];
    counts[level] = pixels;
    pixels += count;
    if (count != 0) brightest = count;
  }
  return (pixels - brightest) / 255;
}

FUNCTION int equalized_level(int step, int level, int below) {
  return step == 0 ? level : min((below + step / 2) / step, 255);
}
