#pragma once

#include "engine/datasets/views/cut_values.hpp"

namespace h5prism::datasets {

/// A cut's values as a view shows them, with their part taken, in one type that NumPy has and that loses no
/// digit. Its axes are in the order in which they are to be written.
class ShownValues {
public:
    /// Unless `marksIntegers`, integers that lack a value become float64, to have a NaN for it. The job must
    /// outlive it.
    ShownValues(NamedCut named, CutValues values, bool marksIntegers, const Job& job);

    [[nodiscard]] const std::string& name() const { return named_.name; }
    [[nodiscard]] const Cut& cut() const { return named_.cut; }
    [[nodiscard]] const CutValues& cutValues() const { return cutValues_; }
    /// Its axis `i` is axis `order()[i]` of the cut.
    [[nodiscard]] const Axes& order() const { return order_; }
    [[nodiscard]] Extents extents() const { return reordered(cutValues_.extents(), order_); }
    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] const MissingMark& missing() const { return missing_; }
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

    /// Copies a box to memory whose strides count bytes.
    void read(const Box& box, std::byte* to, const Strides& strides) const;

private:
    /// Reads all the values to see whether any is missing. Throws SumDoesNotFit.
    [[nodiscard]] bool lacksAnyValue() const;

    NamedCut named_;
    CutValues cutValues_;
    const Job& job_;
    Axes order_;
    DType dtype_;
    MissingMark missing_;
    std::vector<std::string> notes_;
};

} // namespace h5prism::datasets
