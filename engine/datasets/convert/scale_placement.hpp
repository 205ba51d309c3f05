#pragma once

#include "engine/datasets/convert/axis_values.hpp"

namespace h5prism::datasets {

/// Finds or writes the scales of the results of one write. It never replaces or rewrites an object.
class ScalePlacement {
public:
    struct Wish {
        AxisLabels axis;
        std::uint64_t length = 0;
        std::string group;
        /// Scales to try first, wherever they are.
        std::vector<std::string> preferred{};
        /// The scales of the result's other axes.
        std::vector<std::string> used{};
    };
    struct Scale {
        std::string path;
        bool unlimited = false;
    };

    /// The writer and the job must outlive it.
    ScalePlacement(hdf5::Writer& writer, const Job& job) : writer_(writer), job_(job) {}

    /// An axis without coordinates gets a dimension without values, unless the file is MATLAB's.
    [[nodiscard]] std::vector<Scale> place(const Wish& wish);

    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

private:
    /// What this write has put at a path.
    struct Written {
        std::string key;
        bool unlimited = false;
    };

    /// `values` is null for a dimension without them, and `bins` unless they go with those values.
    [[nodiscard]] Scale placeOne(const Wish& wish, const std::string& wanted, const AxisValues* values,
                                 const Bins* bins);
    [[nodiscard]] std::optional<Scale> reuse(const hdf5::Object& old, const Wish& wish,
                                             const AxisValues* values);
    [[nodiscard]] std::optional<hdf5::Object> findVisible(const std::string& group,
                                                          const std::string& name) const;
    [[nodiscard]] bool isFree(const std::string& path) const;
    void writeScale(const Wish& wish, const std::string& path, const std::string& name,
                    const AxisValues& values, const Bins* bins);
    void addBounds(const Bins& bins, const std::string& scale, bool unlimited);

    hdf5::Writer& writer_;
    const Job& job_;
    std::map<std::string, Written> written_;
    std::vector<std::string> notes_;
};

/// The object that the writer's file had at `path`, if that is a hard link.
[[nodiscard]] std::optional<hdf5::Object> findOld(const hdf5::Writer& writer, const std::string& path);

} // namespace h5prism::datasets
