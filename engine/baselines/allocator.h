#pragma once

#include "engine/memory/device.h"

namespace gnnscope {

// libtorch has one allocator for the whole process, so this is the one place that knows which variant is running.

/// From now on, libtorch takes the host's memory from the device's arena, or from the system if it is null or a GPU.
/// Returns the device before.
Device* routeAllocationsTo(Device* device);
Device* enteredDevice();

} // namespace gnnscope
