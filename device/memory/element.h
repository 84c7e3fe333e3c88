// Converts one element between dtypes, for the host and for kernels. Floats round to nearest, ties
// to even. Integers truncate and saturate, and NaN becomes 0.
#pragma once

// In the order of pinfeed::DType.
enum { TYPE_U8, TYPE_F32, TYPE_F16, TYPE_BF16, TYPE_I32, TYPE_I64, TYPE_BOOL };

// Drops the low `bits` bits, rounding.
FUNCTION uint shift_rounding(uint value, uint bits) {
  return (value + (1U << (bits - 1)) - 1 + ((value >> bits) & 1)) >> bits;
}

// In integers, because devices may flush subnormal floats.
FUNCTION uint half_bits(float value) {
  const uint sign = (as_uint(value) >> 16) & 0x8000;
  const uint size = as_uint(value) & 0x7fffffff;
  const uint exponent = size >> 23;
  if (size > 0x7f800000) return 0x7e00;
  if (exponent > 142) return sign | 0x7c00;
  if (exponent > 112) return sign | shift_rounding(size - (112U << 23), 13);
  if (exponent < 102) return sign;
  return sign | shift_rounding((size & 0x7fffff) | 0x800000, 126 - exponent);
}

FUNCTION float half_value(uint bits) {
  const uint size = bits & 0x7fff;
  uint wide = (size << 13) + ((size >= 0x7c00 ? 224U : 112U) << 23);
  if (size < 0x400) wide = as_uint((float)size * as_float(103U << 23));
  return as_float(wide | (bits & 0x8000) << 16);
}

FUNCTION void convert_element(GLOBAL const uchar* from, uint from_type, ulong from_index,
                              GLOBAL uchar* to, uint to_type, ulong to_index) {
  float real = 0;
  long whole = 0;
  if (from_type >= TYPE_F32 && from_type <= TYPE_BF16) {
    if (from_type == TYPE_F32) {
      real = ((GLOBAL const float*)from)[from_index];
    } else {
      const uint bits = ((GLOBAL const ushort*)from)[from_index];
      real = from_type == TYPE_F16 ? half_value(bits) : as_float(bits << 16);
    }
    const uint size = as_uint(real) & 0x7fffffff;
    if (size < 190U << 23) {  // below 2^63
      whole = (long)real;
    } else if (size <= 0x7f800000) {
      whole = real > 0 ? 0x7fffffffffffffffL : -0x7fffffffffffffffL - 1;
    }
    if (to_type == TYPE_BOOL) whole = size != 0;
  } else {
    whole = from_type == TYPE_I64   ? ((GLOBAL const long*)from)[from_index]
            : from_type == TYPE_I32 ? (long)((GLOBAL const int*)from)[from_index]
                                    : (long)from[from_index];
    real = (float)whole;
  }

  if (to_type == TYPE_F32) {
    ((GLOBAL float*)to)[to_index] = real;
  } else if (to_type == TYPE_F16) {
    ((GLOBAL ushort*)to)[to_index] = (ushort)half_bits(real);
  } else if (to_type == TYPE_BF16) {
    const bool is_nan = (as_uint(real) & 0x7fffffff) > 0x7f800000;
    ((GLOBAL ushort*)to)[to_index] = (ushort)(is_nan ? 0x7fc0 : shift_rounding(as_uint(real), 16));
  } else if (to_type == TYPE_I64) {
    ((GLOBAL long*)to)[to_index] = whole;
  } else if (to_type == TYPE_I32) {
    ((GLOBAL int*)to)[to_index] = (int)min(max(whole, -0x80000000L), 0x7fffffffL);
  } else {
    to[to_index] = (uchar)(to_type == TYPE_BOOL ? whole != 0 : min(max(whole, 0L), 255L));
  }
}

// Where output element `index` comes from, when each `rows` by `columns` matrix is transposed.
// Going between NCHW and NHWC is that, and rows = 1 leaves the order alone.
FUNCTION ulong transposed_index(ulong index, uint rows, uint columns) {
  if (rows == 1) return index;
  const ulong within = index % ((ulong)rows * columns);
  return index - within + within % rows * columns + within / rows;
}
