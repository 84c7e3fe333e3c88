// Writes pixels that the host has made into a batch tensor, or the stage. Group row y takes the
// y-th such sample. One work-item stores a few pixels, a group's width apart.

KERNEL void finish(GLOBAL const uchar* restrict slot, GLOBAL const uint* restrict table,
                   GLOBAL uchar* restrict batch, uint list, uint area, uint channels,
                   uint element_bytes, uint planar) {
  const Assignment task = IN_SLOT(Assignment, list)[GROUP_Y];
  const Output output = output_for(batch, task.part, table, area, channels, element_bytes, planar);
  const uint first = GROUP_X * GROUP_SIZE * FINISH_PIXELS_PER_ITEM + ITEM;
  uint loaded[FINISH_PIXELS_PER_ITEM];
  for (uint i = 0; i < FINISH_PIXELS_PER_ITEM; ++i) {
    loaded[i] = IN_SLOT(uint, task.subject)[min(first + i * GROUP_SIZE, area - 1)];
  }
  for (uint i = 0; i < FINISH_PIXELS_PER_ITEM; ++i) {
    if (first + i * GROUP_SIZE < area) store_pixel(&output, first + i * GROUP_SIZE, loaded[i]);
  }
}
