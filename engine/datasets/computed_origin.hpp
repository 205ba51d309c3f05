#pragma once

#include "engine/datasets/convert/labels.hpp"
#include "engine/stream/origin.hpp"

#include <functional>

namespace h5prism::datasets {

/// Works out the axes and the unit of all of an origin's values. It is called only when they are wanted.
using Labelling = std::function<Labels(const Job&)>;

/// The base of every array that is neither a dataset nor plain memory. It passes on what its inputs say, and
/// tells views and written results of its axes and its unit.
class ComputedOrigin : public stream::Origin {
public:
    [[nodiscard]] std::string name() const override { return text; }
    void requireUnchanged() const override;

    /// Adds an array that the values are computed from, with its files and its notes.
    void addInput(const stream::Array& input);
    /// Adds the only input of an array that just picks or moves values, and takes on its type and its mark.
    void takeValuesOf(const stream::Array& input);
    /// Takes over only what results should say of an array.
    void addNotesOf(const hdf5::Packing& declared);
    /// Sets the key from what is done, such as "sum 0,1", and the inputs' keys. Call it last: if `mark` is
    /// set, it also notes what makes values missing. Throws LimitExceeded if arrays that use
    /// each other several times have piled up beyond reading.
    void setKey(const std::string& operation);
    [[nodiscard]] const std::vector<stream::Array>& inputs() const { return inputs_; }

    /// For messages: the part of the expression that it stands for.
    std::string text;
    /// Null if nothing is known. A scale may be any source, an expression too.
    Labelling labelling;
    /// The values are truth values, 0 or 1, so that `~` negates them.
    bool isBoolean = false;
    /// Complex values cannot have a mark. Missing ones hold the NaN of core/missing.hpp, which expressions
    /// know and other jobs take for any NaN.
    bool hasMissingComplex = false;

private:
    std::vector<stream::Array> inputs_;
    /// Why the inputs' values may be missing.
    hdf5::Packing inherited_;
};

/// Null unless the array's origin is one.
[[nodiscard]] const ComputedOrigin* computedOriginOf(const stream::Array& array);
/// Whether the values are those of a comparison, or are stored as truth values.
[[nodiscard]] bool isBoolean(const stream::Array& array);

} // namespace h5prism::datasets
