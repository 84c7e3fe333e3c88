// Turns rows of RGBX pixels into the batch tensor, with erasing and mixing. One work-item makes one
// pixel of the list's row number GROUP_Y, from that row and the one before it.

KERNEL void compose(GLOBAL const uchar* restrict slot, GLOBAL const uint* restrict levels,
                    GLOBAL const uint* restrict table, GLOBAL uchar* restrict batch, uint list,
                    uint rows, BATCH_SHAPE, uint type) {
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_Y];
  const Assignment partner = IN_SLOT(Assignment, list)[(GROUP_Y + rows - 1) % rows];
  GLOBAL const RowFinish* own = IN_SLOT(RowFinish, task.subject);
  const uint at = GROUP_X * GROUP_SIZE + ITEM;
  if (at >= own->width * own->height) return;
  const int x = at % own->width, y = at / own->width;
  GLOBAL const RowFinish* other = IN_SLOT(RowFinish, partner.subject);
  const Mix mix = own->mix;
  const bool mixes = mix.other != 0 || is_inside(mix.box, x, y);
  const uint pixel = levels[(ulong)task.part * room + at];
  const uint other_pixel = mixes ? levels[(ulong)partner.part * room + at] : 0;

  const Output output =
      output_for(batch, task.part, table, own->width, own->height, THE_BATCH_SHAPE);
  for (uint c = 0; c < channels; ++c) {
    GLOBAL const float* values = (GLOBAL const float*)table + 768 + 256 * c;
    float value = patched(values[pixel >> 8 * c & 255], (GLOBAL const Patch*)(own + 1),
                          own->patch_count, x, y, c);
    if (mixes) {
      value = mixed(mix, value,
                    patched(values[other_pixel >> 8 * c & 255], (GLOBAL const Patch*)(other + 1),
                            other->patch_count, x, y, c),
                    x, y);
    }
    store_element(&output, y * output.pitch + x, c, element_bits(value, type));
  }
}

// One work-item zeroes one pixel of row GROUP_Y of a padded batch, unless the image covers it.
KERNEL void clear_padding(GLOBAL const uchar* restrict slot, GLOBAL uchar* restrict batch,
                          uint first_finish, uint finish_bytes, BATCH_SHAPE) {
  GLOBAL const RowFinish* own = IN_SLOT(RowFinish, first_finish + GROUP_Y * finish_bytes);
  const uint at = GROUP_X * GROUP_SIZE + ITEM;
  if (at >= room || (at % pitch < own->width && at / pitch < own->height)) return;
  const Output output = output_for(batch, GROUP_Y, 0, own->width, own->height, THE_BATCH_SHAPE);
  for (uint c = 0; c < channels; ++c) store_element(&output, at, c, 0);
}
