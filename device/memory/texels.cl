// Converts one sample of a tensor to or from packed RGBA texels, which the driver copies into or
// out of an image. Values move as integers, because write_imagef and read_imagef may round, flush
// subnormals and change NaNs. One work-item takes one texel, and GROUP_Y is its row.

// Where a value lies in the tensor, in elements.
FUNCTION ulong tensor_index(uint sample, uint channel, uint x, uint y, uint channels, uint width,
                            uint height, uint planar) {
  if (planar) return (((ulong)sample * channels + channel) * height + y) * width + x;
  return (((ulong)sample * height + y) * width + x) * channels + channel;
}

// The bits of an alpha of 1, as an element of the tensor's type.
FUNCTION uint opaque(uint type) {
  if (type == TYPE_U8) return 255;
  if (type == TYPE_F16) return 0x3c00;
  if (type == TYPE_BF16) return 0x3f80;
  return type == TYPE_F32 ? 0x3f800000 : 1;
}

FUNCTION uint load_bits(GLOBAL const uchar* from, uint type, ulong index) {
  if (type == TYPE_U8) return from[index];
  if (type == TYPE_F16 || type == TYPE_BF16) return ((GLOBAL const ushort*)from)[index];
  return ((GLOBAL const uint*)from)[index];
}

FUNCTION void store_bits(GLOBAL uchar* to, uint type, ulong index, uint bits) {
  if (type == TYPE_U8) {
    to[index] = (uchar)bits;
  } else if (type == TYPE_F16 || type == TYPE_BF16) {
    ((GLOBAL ushort*)to)[index] = (ushort)bits;
  } else {
    ((GLOBAL uint*)to)[index] = bits;
  }
}

// The image is `image_width` wide. Its texels outside the sample repeat the nearest one inside.
KERNEL void pack_texels(GLOBAL const uchar* tensor, GLOBAL uchar* texels, uint type, uint sample,
                        uint channels, uint width, uint height, uint planar, uint image_width) {
  const uint x = GROUP_X * GROUP_SIZE + ITEM, y = GROUP_Y;
  if (x >= image_width) return;
  for (uint channel = 0; channel < 4; ++channel) {
    uint bits = channel == 3 ? opaque(type) : 0;
    if (channel < channels) {
      bits = load_bits(tensor, type,
                       tensor_index(sample, channel, min(x, width - 1), min(y, height - 1),
                                    channels, width, height, planar));
    }
    const ulong to = ((ulong)y * image_width + x) * 4 + channel;
    if (type == TYPE_BF16) {
      store_bits(texels, TYPE_F32, to, bits << 16);
    } else {
      store_bits(texels, type, to, bits);
    }
  }
}

// The texels are just those of the sample.
KERNEL void unpack_texels(GLOBAL const uchar* texels, GLOBAL uchar* tensor, uint type, uint sample,
                          uint channels, uint width, uint height, uint planar) {
  const uint x = GROUP_X * GROUP_SIZE + ITEM, y = GROUP_Y;
  if (x >= width) return;
  for (uint channel = 0; channel < channels; ++channel) {
    const ulong from = ((ulong)y * width + x) * 4 + channel;
    const ulong to = tensor_index(sample, channel, x, y, channels, width, height, planar);
    const uint bits = load_bits(texels, type == TYPE_BF16 ? TYPE_F32 : type, from);
    if (type != TYPE_BF16) {
      store_bits(tensor, type, to, bits);
    } else if ((bits & 0xffff) == 0) {  // it fits, and so a NaN keeps its payload
      store_bits(tensor, type, to, bits >> 16);
    } else {
      convert_element(texels, TYPE_F32, from, tensor, TYPE_BF16, to);
    }
  }
}
