// OutputFormat::write, for one pixel.

typedef struct {
  GLOBAL const uint* table;
  GLOBAL uchar* sample;
  uint channels, element_bytes;
  uint pixel_step, channel_step;  // in elements
} Output;

// With `element_bytes` 0, `batch` is the stage: see effects.cl.
FUNCTION Output output_for(GLOBAL uchar* batch, uint sample, GLOBAL const uint* table, uint area,
                           uint channels, uint element_bytes, uint planar) {
  Output output;
  output.table = table;
  output.sample =
      batch + (ulong)sample * area * (element_bytes == 0 ? 8 : channels * element_bytes);
  output.channels = channels;
  output.element_bytes = element_bytes;
  output.pixel_step = planar ? 1 : channels;
  output.channel_step = planar ? area : 1;
  return output;
}

FUNCTION void store_element(const Output* output, uint at, uint channel, uint bits) {
  const uint index = at * output->pixel_step + channel * output->channel_step;
  if (output->element_bytes == 2) {
    ((GLOBAL ushort*)output->sample)[index] = (ushort)bits;
  } else if (output->element_bytes == 4) {
    ((GLOBAL uint*)output->sample)[index] = bits;
  } else {
    output->sample[index] = (uchar)bits;
  }
}

FUNCTION void store_pixel(const Output* output, uint at, uint pixel) {
  if (output->element_bytes == 0) {
    ((GLOBAL uint*)output->sample)[at] = pixel;
    return;
  }
#pragma unroll
  for (uint c = 0; c < 3; ++c) {
    if (c >= output->channels) break;
    store_element(output, at, c, output->table[256 * c + (pixel >> 8 * c & 255)]);
  }
}
