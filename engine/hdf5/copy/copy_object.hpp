#pragma once

// Copies objects into a file that is open for writing, with all that ties them together: attributes, links,
// shared objects, committed types, references, dimension scales and the order of creation.

#include "engine/core/job.hpp"
#include "engine/core/records/tree_reports.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/hdf5/write/dataset_writer.hpp"

#include <deque>
#include <map>

namespace h5prism::hdf5 {

/// A file that is open for writing. Use the same one for all copies into that file.
struct CopyTarget {
    std::int64_t file = -1;
    const WriteDriver* driver = nullptr;
    /// The root of the file as it was; empty for a new file.
    std::optional<Object> oldRoot{};
    /// The first number that no netCDF dimension of the file has. A copy finds it when it is first needed.
    std::optional<std::int32_t> nextDimensionId{};
    /// Values may be taken from raw files outside the source's folder.
    bool allowsExternal = false;
};

/// What an attribute becomes in a copy. With neither numbers nor text, it is left out.
struct NewAttribute {
    DType dtype = DType::Float64;
    std::vector<std::byte> numbers{};
    std::string text{};
};

/// How the copy of a dataset differs from it.
struct Recoding {
    /// A result of DatasetLayout::settled. Unless the type changes, only its chunks and filters count.
    DatasetLayout layout;
    bool changesType = false;
    /// By name. One that the dataset lacks is added.
    std::map<std::string, NewAttribute> attributes{};
};

/// Chooses the datasets that get another type, other chunks or other filters, and writes their values.
class Recoder {
public:
    virtual ~Recoder() = default;

    /// Called once for each dataset whose values lie in its own file. Empty copies it as it is stored.
    [[nodiscard]] virtual std::optional<Recoding> plan(const Located& source) = 0;
    /// Takes the copy that was planned last. It may fill it, and its row, at any time until `finish` returns.
    /// If the type stays, the writer takes bytes. Values of variable length and references never come here.
    virtual void fill(std::unique_ptr<DatasetWriter> copy, DatasetConversion& row) = 0;
    virtual void finish() = 0;
};

/// Whether a dataset's type is an object of its file.
[[nodiscard]] bool hasCommittedType(const Located& dataset);

struct CopyReport {
    std::deque<DatasetConversion> datasets;
    std::uint64_t objects = 0;
    std::vector<std::string> notes;
};

/// Copies a dataset, a committed type, or a group with all below it. `path` must be free and have a parent,
/// or be the root of a new file. What the copied objects refer to comes along, unless the file stays the
/// same.
CopyReport copyObject(const Object& source, CopyTarget& target, const std::string& path, const Job& job,
                      Recoder* recoder = nullptr);

} // namespace h5prism::hdf5
