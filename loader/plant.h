#pragma once

#include "loader/recipe.h"
#include "loader/slot_layout.h"
#include "loader/submitter.h"
#include "pinfeed/circular_buffer.h"

namespace pinfeed::detail {

/// A loader's memory and kernels: what is costly to make, and lasts across seeks.
struct Plant {
  explicit Plant(const Recipe& to_make)
      : recipe(to_make),
        layout(recipe),
        device_pool(recipe.options.device),
        ring(recipe.options.device,
             {layout.slot_bytes(), recipe.options.depth, recipe.options.transfer}),
        submitter(recipe, layout, host_pool, device_pool) {}

  const Recipe& recipe;
  const SlotLayout layout;
  BufferPool host_pool;
  BufferPool device_pool;
  CircularBuffer ring;
  Submitter submitter;
};

}  // namespace pinfeed::detail
