#pragma once

#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/exclusions.hpp"
#include "engine/hdf5/objects/located.hpp"

namespace h5prism::datasets {

/// An open object, and the name by which it was reached.
struct NamedObject {
    Source source;
    hdf5::Object object;

    [[nodiscard]] NamedObject child(const std::string& name, hdf5::Object opened) const {
        NamedObject named{source, std::move(opened)};
        named.source.path = hdf5::joinPath(source.path, name);
        return named;
    }
};

/// Two objects and all that lies below them.
[[nodiscard]] Compared compareObjects(const NamedObject& a, const NamedObject& b, Tolerance tolerance,
                                      const Exclusions& exclusions, const Job& job);
/// The values of two datasets of any types, struct fields one by one.
[[nodiscard]] Compared compareDatasets(const hdf5::Located& a, const hdf5::Located& b, Tolerance tolerance,
                                       const Exclusions& exclusions, const Job& job);

/// A finding about something that only one side has. `what` describes it.
[[nodiscard]] Finding loneFinding(std::string path, bool inData, const std::string& what);
/// A finding about two things that differ, such as shapes.
[[nodiscard]] Finding contrastFinding(std::string path, Finding::Aspect aspect, std::string value,
                                      std::string reference);

} // namespace h5prism::datasets
