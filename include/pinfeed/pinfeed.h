#pragma once

#include "pinfeed/batch.h"
#include "pinfeed/buffer_pool.h"
#include "pinfeed/circular_buffer.h"
#include "pinfeed/device.h"
#include "pinfeed/error.h"
#include "pinfeed/graph.h"
#include "pinfeed/image.h"
#include "pinfeed/loader.h"
#include "pinfeed/operators/geometry.h"
#include "pinfeed/operators/normalize.h"
#include "pinfeed/source.h"
#include "pinfeed/tensor.h"
