// From staged images to the batch tensor. Group row y takes sample y, and one work-item makes one
// pixel of it, from that sample and the one before.

KERNEL void compose(GLOBAL const uchar* restrict slot, GLOBAL const uint* restrict stage,
                    GLOBAL const uint* restrict table, GLOBAL uchar* restrict batch, uint list,
                    uint samples, uint width, uint area, uint channels, uint element_bytes,
                    uint planar, uint type) {
  const uint at = GROUP_X * GROUP_SIZE + ITEM;
  if (at >= area) return;
  const int x = at % width, y = at / width;
  const uint partner = (GROUP_Y + samples - 1) % samples;
  GLOBAL const ViewProgram* own = IN_SLOT(ViewProgram, IN_SLOT(Assignment, list)[GROUP_Y].subject);
  GLOBAL const ViewProgram* other =
      IN_SLOT(ViewProgram, IN_SLOT(Assignment, list)[partner].subject);
  const Mix mix = own->mix;
  const bool mixes = mix.other != 0 || is_inside(mix.box, x, y);
  const uint pixel = stage[((ulong)GROUP_Y * 2 + own->result) * area + at];
  const uint other_pixel = mixes ? stage[((ulong)partner * 2 + other->result) * area + at] : 0;

  const Output output = output_for(batch, GROUP_Y, table, area, channels, element_bytes, planar);
  for (uint c = 0; c < channels; ++c) {
    GLOBAL const float* values = (GLOBAL const float*)table + 768 + 256 * c;
    float value = patched(values[pixel >> 8 * c & 255], IN_SLOT(Patch, own->patches),
                          own->patch_count, x, y, c);
    if (mixes) {
      value = mixed(mix, value,
                    patched(values[other_pixel >> 8 * c & 255], IN_SLOT(Patch, other->patches),
                            other->patch_count, x, y, c),
                    x, y);
    }
    store_element(&output, at, c, element_bits(value, type));
  }
}
