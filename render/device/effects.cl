// Colour changes, filters, pads and warps. One work-item makes a few pixels of one pass. An effect
// that depends on the whole image has its levels counted and its tables made first.

// The host generates this function from the users' kernels, and appends it to the program.
FUNCTION uint user_pixel(int kind, GLOBAL const int* arguments, Picture image, int x, int y);

// One work-group counts the levels of every `histograms`-th run of pixels, into a histogram of its
// own.
KERNEL void count_levels(GLOBAL const uchar* restrict slot, GLOBAL uchar* work, uint list) {
  SHARED int counts[TABLE_ENTRIES];

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const Pass* pass = IN_SLOT(Pass, task.subject);
  const Picture image = picture_of(pass, slot, work);
  const int kind = IN_SLOT(PackedEffect, pass->effects)->kind;
  const uint width = image.width, area = width * image.height;

  for (uint i = ITEM; i < TABLE_ENTRIES; i += GROUP_SIZE) counts[i] = 0;
  BARRIER();
  for (uint i = task.part * GROUP_SIZE + ITEM; i < area; i += pass->histograms * GROUP_SIZE) {
    const uint pixel = counted_as(kind, image.pixels[(long)(i / width) * image.stride + i % width]);
    atomic_add(&counts[red_of(pixel)], 1);
    atomic_add(&counts[256 + green_of(pixel)], 1);
    atomic_add(&counts[512 + blue_of(pixel)], 1);
  }
  BARRIER();
  GLOBAL int* histogram = (GLOBAL int*)(work + pass->work) + task.part * TABLE_ENTRIES;
  for (uint i = ITEM; i < TABLE_ENTRIES; i += GROUP_SIZE) histogram[i] = counts[i];
}

// One work-group adds up a pass's histograms, and leaves the tables in place of the first.
KERNEL void make_tables(GLOBAL const uchar* restrict slot, GLOBAL uchar* work, uint list) {
  SHARED int tables[TABLE_ENTRIES];
  SHARED int surveys[3];

  GLOBAL const Pass* pass = IN_SLOT(Pass, IN_SLOT(Assignment, list)[GROUP_X].subject);
  const PackedEffect effect = *IN_SLOT(PackedEffect, pass->effects);
  GLOBAL int* histograms = (GLOBAL int*)(work + pass->work);
  for (uint i = ITEM; i < TABLE_ENTRIES; i += GROUP_SIZE) {
    int sum = 0;
    for (uint part = 0; part < pass->histograms; ++part)
      sum += histograms[part * TABLE_ENTRIES + i];
    tables[i] = sum;
  }
  BARRIER();
  for (uint c = ITEM; c < 3; c += GROUP_SIZE)
    surveys[c] = survey_levels(effect.kind, tables + 256 * c);
  BARRIER();
  for (uint i = ITEM; i < TABLE_ENTRIES; i += GROUP_SIZE) {
    histograms[i] = table_entry(effect.kind, IN_SLOT(int, effect.arguments), surveys[i / 256],
                                i % 256, tables[i]);
  }
}

// One work-group makes EFFECT_CHUNK pixels. A pass with no effect copies them.
KERNEL void effects(GLOBAL const uchar* restrict slot, GLOBAL uchar* work,
                    GLOBAL const uint* restrict table, GLOBAL uchar* batch, uint list,
                    BATCH_SHAPE) {
  SHARED int tables[TABLE_ENTRIES];

  const Assignment task = IN_SLOT(Assignment, list)[GROUP_X];
  GLOBAL const Pass* pass = IN_SLOT(Pass, task.subject);
  for (uint i = ITEM; pass->histograms != 0 && i < TABLE_ENTRIES; i += GROUP_SIZE) {
    tables[i] = ((GLOBAL const int*)(work + pass->work))[i];
  }
  BARRIER();

  const Picture image = picture_of(pass, slot, work);
  const Output output = output_of(pass, work, batch, table, THE_BATCH_SHAPE);
  GLOBAL const PackedEffect* chain = IN_SLOT(PackedEffect, pass->effects);
  const uint count = pass->effect_count;
  const int kind = count == 0 ? 0 : chain[0].kind;
  GLOBAL const int* arguments = IN_SLOT(int, count == 0 ? 0 : chain[0].arguments);
  const Box made = pass->made;
  const uint width = made.width, first = task.part * EFFECT_CHUNK;
  const uint end = min(first + EFFECT_CHUNK, width * made.height);
  for (uint i = first + ITEM; i < end; i += GROUP_SIZE) {
    const int x = made.x + (int)(i % width), y = made.y + (int)(i / width);
    uint pixel = count == 0            ? image.pixels[(long)y * image.stride + x]
                 : kind >= EFFECT_USER ? user_pixel(kind, arguments, image, x, y)
                                       : make_pixel(kind, arguments, tables, image, x, y);
    for (uint next = 1; next < count; ++next) {
      pixel = change_pixel(chain[next].kind, IN_SLOT(int, chain[next].arguments), pixel, x, y);
    }
    store_pixel(&output, i / width * output.pitch + i % width, pixel);
  }
}
