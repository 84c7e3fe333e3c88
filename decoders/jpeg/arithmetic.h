// The inverse DCT and the colour conversion, bit for bit as in libjpeg-turbo. The host's decoders
// and the kernels both compile this file.
#pragma once

// The 8-point inverse DCT of Loeffler, Ligtenberg and Moschytz with 13-bit constants, rounded where
// libjpeg's accurate integer method rounds. It works in place on v[0], v[step], ..., v[7 * step].
// The sums are unsigned because a damaged block makes them overflow.
FUNCTION void inverse_dct(int* v, long step, int bias, int shift) {
  const uint x0 = v[0], x1 = v[step], x2 = v[2 * step], x3 = v[3 * step];
  const uint x4 = v[4 * step], x5 = v[5 * step], x6 = v[6 * step], x7 = v[7 * step];

  const uint sum = (x0 + x4) * 8192 + bias;
  const uint difference = (x0 - x4) * 8192 + bias;
  const uint turned_a = x2 * 10703 + x6 * 4433;
  const uint turned_b = x2 * 4433 - x6 * 10704;
  const uint even[4] = {sum + turned_a, difference + turned_b, difference - turned_b,
                        sum - turned_a};

  const uint p = (x7 + x3) * -6436 + (x5 + x1) * 9633;
  const uint q = (x7 + x3) * 9633 + (x5 + x1) * 6437;
  const uint odd[4] = {x1 * 4926 - x7 * 7373 + q, x3 * 4177 - x5 * 20995 + p,
                       x5 * -4176 - x3 * 20995 + q, x7 * -4927 - x1 * 7373 + p};
  v[0] = (int)(even[0] + odd[0]) >> shift;
  v[step] = (int)(even[1] + odd[1]) >> shift;
  v[2 * step] = (int)(even[2] + odd[2]) >> shift;
  v[3 * step] = (int)(even[3] + odd[3]) >> shift;
  v[4 * step] = (int)(even[3] - odd[3]) >> shift;
  v[5 * step] = (int)(even[2] - odd[2]) >> shift;
  v[6 * step] = (int)(even[1] - odd[1]) >> shift;
  v[7 * step] = (int)(even[0] - odd[0]) >> shift;
}

FUNCTION uint ycbcr_to_rgb(int luma, int blue, int red) {
  const int y = luma * 65536 + 32768;
  const int cb = blue - 128;
  const int cr = red - 128;
  return clamp((y + 91881 * cr) >> 16, 0, 255) |
         clamp((y - 22554 * cb - 46802 * cr) >> 16, 0, 255) << 8 |
         clamp((y + 116130 * cb) >> 16, 0, 255) << 16;
}
