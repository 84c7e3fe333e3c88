// Noise that is a pure function of a key and a place.
#pragma once

// MurmurHash3's finaliser.
FUNCTION uint scramble(uint bits) {
  bits = (bits ^ bits >> 16) * 0x85ebca6bU;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
  return bits ^ bits >> 16;
}

FUNCTION uint noise_bits(uint key, uint place) { return scramble(scramble(place + key) ^ key); }

// Twelve uniform bytes sum to nearly a normal value, and the cubic term gives it the normal
// distribution's tails (Cornish and Fisher). It needs no function that devices round differently.
FUNCTION float normal_noise(uint key, uint place) {
  int sum = -1530;
  for (uint i = 0; i < 3; ++i) {
    const uint bits = noise_bits(key, 3 * place + i);
    sum += red_of(bits) + green_of(bits) + blue_of(bits) + (int)(bits >> 24);
  }
  const float z = (float)sum * 0.00390625f;
  return z + (z * z - 3) * z * 0.0041666667f;
}
