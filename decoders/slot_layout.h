// How the host tells kernels where things lie. The host and the kernels both compile this file.
// Offsets are in bytes.
#pragma once

// For kernels, whose buffers are named `slot` and `scratch`.
#define IN_SLOT(Type, offset) ((GLOBAL const Type*)(slot + (offset)))
#define IN_SCRATCH(Type, offset) ((GLOBAL Type*)(scratch + (offset)))

// What one work-group does: a part of the struct that lies at `subject` in the slot.
typedef struct {
  uint subject;
  uint part;
} Assignment;

// The buffers in which an image can lie.
enum {
  IMAGE_IN_SLOT,     // the host decoded it
  IMAGE_IN_SCRATCH,  // the device decoded it
  IMAGE_IN_WORK,     // an earlier pass made it
};

// The part of an image, or of one of its components, that is held.
typedef struct {
  uint start;  // the offset of its first sample
  uint pitch;  // in samples
  int left, top;
} Window;

// A sample's pixels on a device, whoever decoded them. Every pass reads one.
typedef struct {
  uint buffer;
  int width, height;  // of the whole image
  uint planes;        // 0 if window[0] holds RGBX pixels; else 1 or 3 planes of bytes
  Window window[3];
  // Chroma has one sample for every 1 << shift of luma's.
  uint shift_x, shift_y;
  uint smooth;  // whether chroma is interpolated, and not repeated
  uint is_rgb;  // whether three planes are red, green and blue instead of Y, Cb and Cr
} DeviceImage;
