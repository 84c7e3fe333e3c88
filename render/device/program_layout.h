// What the host writes in a slot for the effects and the finish of one view of one sample. Offsets
// are in the slot.
#pragma once

typedef struct {
  int kind;
  uint arguments;
} PackedEffect;

typedef struct {
  uint effects, effect_count;
  uint patches, patch_count;
  uint result;  // which of the sample's two staged images holds the last pass
  Mix mix;
} ViewProgram;
