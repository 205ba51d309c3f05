#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/values/values.hpp"

namespace h5prism::hdf5 {

/// Writes values of any type as text. Numbers keep every digit, enums go by name, bitfields and opaque
/// data in hex, and references by their targets; a compound is {name: value}, a list [a, b], and a
/// string inside either is quoted.
class ValueText {
public:
    /// A `maxBytes` that cuts nothing.
    static constexpr std::size_t kWhole = std::size_t{1} << 60;

    /// References lead into the file of `owner`. It and the job must outlive this.
    ValueText(const Object& owner, std::size_t maxBytes, const Job& job)
        : owner_(owner), maxBytes_(maxBytes), job_(job) {}

    [[nodiscard]] Cell cell(const TypeNode& type, const std::byte* value) const;
    /// The text of all the values, in nested brackets.
    [[nodiscard]] Cell cell(const Values& values) const;
    /// One value as a tree. A long list ends early, in a node that counts the rest. With `wholeLists`, only a
    /// huge one does.
    [[nodiscard]] ValueNode tree(const TypeNode& type, const std::byte* value, bool wholeLists) const;
    /// Where the references in the values lead, up to `limit` of them.
    [[nodiscard]] std::vector<Source> targets(const Values& values, std::size_t limit) const;

    /// Ends a text that is longer than `maxBytes` with "...".
    static void cut(Cell& cell, std::size_t maxBytes);

private:
    class Writer;

    const Object& owner_;
    std::size_t maxBytes_;
    const Job& job_;
};

} // namespace h5prism::hdf5
