#pragma once

#include "engine/core/job.hpp"
#include "engine/core/source.hpp"
#include "engine/core/type_tree.hpp"
#include "engine/hdf5/write/dataset_writer.hpp"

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
    template <StringLike Text>
    explicit Writer(const Text& destination, const WritePlan& plan = {}, Job job = {})
        : Writer(Destination::parse(destination), plan, std::move(job)) {}
    ~Writer();

    [[nodiscard]] Source sourceOf(const std::string& name) const;

    /// The dataset gets the destination's command as an attribute. Fill all of it before `commit`, which
    /// destroys the DatasetWriter.
    DatasetWriter& createDataset(const std::string& name, const DatasetLayout& layout);
    /// `records` lie in memory as `type` says: a sequence as hvl_t's length and pointer, a variable
    /// string as a char*. A node needs only its kind or dtype, name, offset, size, extents and children.
    void writeRecords(const std::string& name, const TypeNode& type, const Extents& extents,
                      const void* records, const ComplexSpelling& spelling = {});

    void setAttribute(const std::string& name, const std::string& attribute, const std::string& text);
    void setAttribute(const std::string& name, const std::string& attribute,
                      const std::vector<std::string>& texts);
    /// `values` is a row-major tensor on the host.
    void setAttribute(const std::string& name, const std::string& attribute, const ConstTensor& values);
    template <ElementType T>
    void setAttribute(const std::string& name, const std::string& attribute, const T& number) {
        setAttribute(name, attribute, ConstTensor{TensorDescriptor::rowMajor(kDTypeOf<T>, {}), &number});
    }
    template <ElementContainer Numbers>
    void setAttribute(const std::string& name, const std::string& attribute, const Numbers& numbers) {
        const auto layout = TensorDescriptor::rowMajor(kDTypeOf<ElementOf<Numbers>>, {numbers.size()});
        setAttribute(name, attribute, ConstTensor{layout, numbers.data()});
    }

    void commit();

    /// The engine's own jobs reach the file through this.
    struct State;
    [[nodiscard]] State& state() const { return *state_; }

private:
    std::unique_ptr<State> state_;
};

} // namespace h5prism::hdf5
