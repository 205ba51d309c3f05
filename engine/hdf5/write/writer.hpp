#pragma once

#include "engine/core/job.hpp"
#include "engine/core/source.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/write/dataset_writer.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/hdf5/write/file_format.hpp"
#include "engine/hdf5/write/recorded_command.hpp"

#include <map>
#include <memory>

namespace h5prism::hdf5 {

struct WritePlan {
    /// What will be created, below the destination's path. The empty name is that path itself.
    std::vector<std::string> names{""};
    /// The disk space that the new objects are sure to need.
    std::uint64_t bytes = 0;
    /// Lets datasets use HDF5 2's own complex class.
    bool nativeComplex = false;
    /// One for each name, or none. A shape or type that will be refused is then refused at once.
    std::vector<DatasetLayout> layouts{};
};

/// What a dataset is given as it is created.
struct Description {
    /// For each axis, the scales to attach. They must exist by then.
    ScalePaths scales{};
    /// If set, the dataset is itself a scale of this name.
    std::optional<std::string> scaleName{};
    /// If not empty, these axes are unlimited and no others, whatever the layout says.
    std::vector<bool> unlimited{};
    std::vector<std::string> axisLabels{};
    std::map<std::string, std::string> textAttributes{};
};

/// Adds objects to a new file, or to a copy of an existing one, that takes the destination's place at
/// `commit`. Without that, nothing has happened. Use it from one thread, and its datasets from many.
///
/// Names lie below the destination's path, and missing groups on the way are made. A name that starts with
/// '/' is a path in the file, for what accompanies the results. A netCDF or MATLAB file stays one.
class Writer {
public:
    /// Refuses a bad destination at once, so make it before the work: AlreadyExists, WrongObjectKind,
    /// FileInUse, NotHdf5, FileIo, NotAllowed for an object that others depend on, or WriteFailed for a lack
    /// of space.
    explicit Writer(Destination destination, const WritePlan& plan = {}, Job job = {});
    ~Writer();

    [[nodiscard]] Source sourceOf(const std::string& name) const;
    [[nodiscard]] FileFormat format() const;
    /// The root of the file as it was, with all that is replaced; empty for a new file.
    [[nodiscard]] const std::optional<Object>& oldRoot() const;
    /// Whether the plan creates or replaces an object at that path of the file, or makes a group there.
    [[nodiscard]] bool takes(const std::string& path) const;
    /// Whether the link at that path of the old file is removed.
    [[nodiscard]] bool removes(const std::string& path) const;
    /// Whether a dataset of that shape will take the place of a dimension scale.
    [[nodiscard]] bool inheritsScale(const std::string& name, const Extents& extents) const;

    /// Says what a dataset is to be given when one of the functions below creates it.
    void describe(const std::string& name, Description description);

    /// The dataset gets the destination's command as an attribute. Fill all of it before `commit`, which
    /// destroys the DatasetWriter.
    DatasetWriter& createDataset(const std::string& name, const DatasetLayout& layout);
    /// `records` lie in memory as `type` says: a sequence as hvl_t's length and pointer, a variable
    /// string as a char*. A node needs only its kind or dtype, name, offset, size, extents and children.
    void writeRecords(const std::string& name, const TypeNode& type, const Extents& extents,
                      const void* records, const ComplexSpelling& spelling = {});
    /// Copies a dataset of any type as it is stored, without attributes. Throws NotSupported if it depends on
    /// other objects.
    void copyDataset(const std::string& name, const Object& dataset);
    /// Creates a scale that has a name and a length but no values, as netCDF writes it.
    void createDimension(const std::string& name, std::uint64_t length, bool unlimited);
    /// Makes a scale of a dataset that the file has already, unless it is one.
    void useAsScale(const std::string& name);

    void setAttribute(const std::string& name, const std::string& attribute, const std::string& text);
    void setAttribute(const std::string& name, const std::string& attribute,
                      const std::vector<std::string>& texts);
    /// `values` is a row-major tensor on the host.
    void setAttribute(const std::string& name, const std::string& attribute, const ConstTensor& values);
    /// Returns false for an attribute that this file cannot hold: it refers to objects of another file, or
    /// its type or shape is unknown to the file's format.
    [[nodiscard]] bool copyAttribute(const std::string& name, const Object& from,
                                     const std::string& attribute);

    void commit();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace h5prism::hdf5
