#pragma once

// h5prism::device: the CPU and the GPUs, streams and events, host, pinned and GPU memory, and copies.

#include "engine/device/buffer.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"
#include "h5prism/core.hpp"
