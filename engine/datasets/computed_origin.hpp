#pragma once

#include "engine/datasets/convert/labels.hpp"
#include "engine/stream/origin.hpp"

#include <functional>
#include <set>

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
    /// Copies an array's notes and its rules for missing values, without making it an input.
    void addNotesOf(const hdf5::Packing& declared);
    /// Sets the key from what is done, such as "sum 0,1", and the inputs' keys. Call it last: if `mark` is
    /// set, it also notes what makes values missing. Throws LimitExceeded if the key grows too long, as
    /// it does when each step of an expression uses the step before it several times.
    void setKey(const std::string& operation);
    [[nodiscard]] const std::vector<stream::Array>& inputs() const { return inputs_; }

    /// For messages: the part of the expression that it stands for.
    std::string text;
    /// Null if nothing is known. A scale may be any source, an expression too.
    Labelling labelling;
    /// The values are truth values, 0 or 1, so that `~` negates them.
    bool isBoolean = false;
    /// Some of the complex values may be missing. They cannot have a mark, so they hold the NaN of
    /// core/missing.hpp. Expressions recognise it, and other jobs treat it as an ordinary NaN.
    bool hasMissingComplex = false;

private:
    std::vector<stream::Array> inputs_;
    /// The same as `files`, but quick to search when many thousands are joined.
    std::set<FileVersion> filesOfInputs_;
    /// Why the inputs' values may be missing.
    hdf5::Packing inherited_;
};

/// The array's labels once the indices of one axis are picked or reordered. `reindex` gets the ruler's
/// coordinates as an operand, and gives the expression for the new ones. Bins and further scales are dropped.
[[nodiscard]] Labels labelsReindexed(const stream::Array& array, std::size_t axis, const Job& job,
                                     const std::function<std::string(const std::string& scale)>& reindex);

/// Null unless the array's origin is one.
[[nodiscard]] const ComputedOrigin* computedOriginOf(const stream::Array& array);
/// See ComputedOrigin::hasMissingComplex.
[[nodiscard]] bool hasMissingComplex(const stream::Array& array);
/// Whether the values are those of a comparison, or are stored as truth values.
[[nodiscard]] bool isBoolean(const stream::Array& array);

} // namespace h5prism::datasets
