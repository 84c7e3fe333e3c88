// One work-group runs all the effects of one sample, a pass at a time, so a batch is one launch
// whatever its samples drew. Each sample has two images in `stage`, and starts in the first. A pass
// that reads neighbours writes to the other; any other works in place.

// The host writes this after the file, from the users' kernels.
FUNCTION uint user_pixel(int kind, GLOBAL const int* arguments, Picture image, int x, int y);

KERNEL void effects(GLOBAL const uchar* restrict slot, GLOBAL uint* stage, uint list, uint width,
                    uint height) {
  SHARED int tables[768];

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const ViewProgram* program = IN_SLOT(ViewProgram, task.subject);
  GLOBAL const PackedEffect* chain = IN_SLOT(PackedEffect, program->effects);
  const uint count = program->effect_count;
  const uint area = width * height;
  GLOBAL uint* images = stage + (ulong)task.part * 2 * area;

  uint side = 0;
  for (uint first = 0, end = 0; first < count; first = end) {
    const int kind = chain[first].kind;
    GLOBAL const int* arguments = IN_SLOT(int, chain[first].arguments);
    for (++end; end < count && is_pointwise(chain[end].kind);) ++end;
    const Picture image = {images + side * area, (int)width, (int)height, (int)width};
    if (reads_neighbours(kind)) side ^= 1;

    for (uint i = ITEM; i < 768; i += GROUP_SIZE) tables[i] = 0;
    BARRIER();
    for (uint i = ITEM; needs_tables(kind) && i < area; i += GROUP_SIZE) {
      const uint pixel = counted_as(kind, image.pixels[i]);
      atomic_add(&tables[red_of(pixel)], 1);
      atomic_add(&tables[256 + green_of(pixel)], 1);
      atomic_add(&tables[512 + blue_of(pixel)], 1);
    }
    BARRIER();
    for (uint c = ITEM; c < 3; c += GROUP_SIZE) make_table(kind, arguments, tables + 256 * c);
    BARRIER();

    for (uint i = ITEM; i < area; i += GROUP_SIZE) {
      const int x = i % width, y = i / width;
      uint pixel = kind >= EFFECT_USER ? user_pixel(kind, arguments, image, x, y)
                                       : make_pixel(kind, arguments, tables, image, x, y);
      for (uint next = first + 1; next < end; ++next) {
        pixel = change_pixel(chain[next].kind, IN_SLOT(int, chain[next].arguments), pixel, x, y);
      }
      images[side * area + i] = pixel;
    }
    BARRIER_ALL();
  }
}
