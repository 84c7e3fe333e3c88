// Copies a tensor into one of another dtype or layout. One work-item writes one element.

KERNEL void convert(GLOBAL const uchar* from, GLOBAL uchar* to, uint from_type, uint to_type,
                    uint rows, uint columns, uint count_low, uint count_high) {
  const ulong index = (ulong)GROUP_X * GROUP_SIZE + ITEM;
  if (index >= ((ulong)count_high << 32 | count_low)) return;
  convert_element(from, from_type, transposed_index(index, rows, columns), to, to_type, index);
}
