#pragma once

// What the other headers build on, in namespace h5prism: Error and its Status, the log, element types,
// tensors and their descriptors, and the Job that carries a device, a budget, a stop token and progress.

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/log.hpp"
#include "engine/core/missing.hpp"
#include "engine/core/source.hpp"
#include "engine/core/tensor.hpp"
