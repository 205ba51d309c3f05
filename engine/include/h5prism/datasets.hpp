#pragma once

// h5prism::datasets: whole jobs on HDF5 datasets of any size. Open a stream::Array to read, sum, contract
// or compare numbers, and a Dataset for types, shapes, attributes and struct fields.

#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/browse/dataset.hpp"
#include "engine/datasets/browse/space.hpp"
#include "engine/datasets/contract/contract.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/convert/convert_tree.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/datasets/convert/write.hpp"
#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/group_stats.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/stream/traverse.hpp"
#include "h5prism/device.hpp"
