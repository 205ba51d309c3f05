#include "engine/datasets/measure/compare_values.hpp"

#include "engine/datasets/measure/exact_number.hpp"
#include "engine/hdf5/library/limits.hpp"
#include "engine/hdf5/objects/references.hpp"
#include "engine/hdf5/values/stored_number.hpp"
#include "engine/hdf5/values/value_text.hpp"
#include "engine/ops/compare/tally.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace h5prism::datasets {
namespace {

ops::compare::Element elementAt(const TypeNode& type, const std::byte* value) {
    std::array<std::byte, hdf5::kMaxNumberBytes> number{};
    hdf5::decodeNumber(type, value, number.data());
    return visitDType(*type.dtype, [&]<class T>(TypeTag<T>) -> ops::compare::Element {
        std::conditional_t<std::is_same_v<T, Bit>, std::uint8_t, T> typed{};
        std::memcpy(&typed, number.data(), sizeof typed);
        if constexpr (kIsComplex<T>) return {toDouble(typed.re), toDouble(typed.im)};
        else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) return ops::compare::Element::of(typed);
        else return {toDouble(typed)};
    });
}

bool areEqualNumbers(const TypeNode& aType, const std::byte* a, const TypeNode& bType, const std::byte* b,
                     Tolerance tolerance) {
    if (isWiderThanFloat64(aType) || isWiderThanFloat64(bType)) {
        const ExactNumber reference(bType, b);
        return !reference.isTooFar(ExactNumber(aType, a).errorFrom(reference), tolerance);
    }
    ops::compare::Tally tally;
    tally.add(elementAt(aType, a), elementAt(bType, b), 0, tolerance);
    return tally.mismatches == 0;
}

struct Judge {
    /// References lead into the files of these two.
    const hdf5::Object& aOwner;
    const hdf5::Object& bOwner;
    Tolerance tolerance;
    const Job& job;
    mutable std::map<std::pair<const TypeNode*, const TypeNode*>, std::vector<const TypeNode*>> fields{};

    [[nodiscard]] UnequalValues unequal(const hdf5::Values& a, const hdf5::Values& b) const {
        job.throwIfStopped();
        // Equal bytes are the common case, and much the quickest to tell.
        const bool bytesTell = *a.type == *b.type && !a.type->isIndirect();
        UnequalValues found;
        for (std::uint64_t index = a.size(); index-- > 0;) {
            if (bytesTell && std::memcmp(a.at(index), b.at(index), a.type->size) == 0) continue;
            if (!equal(*a.type, a.at(index), *b.type, b.at(index))) found = {found.count + 1, index};
        }
        return found;
    }

    [[nodiscard]] bool equal(const TypeNode& aType, const std::byte* a, const TypeNode& bType,
                             const std::byte* b) const {
        if (!areComparable(aType, bType)) return false;
        if (aType.dtype) return areEqualNumbers(aType, a, bType, b, tolerance);
        if (aType.isText()) return hdf5::stringAt(aType, a) == hdf5::stringAt(bType, b);
        if (aType.isReference()) {
            return hdf5::followReference(aOwner, aType, a, hdf5::kMaxValueBytes, job).text ==
                   hdf5::followReference(bOwner, bType, b, hdf5::kMaxValueBytes, job).text;
        }
        if (aType.isList()) {
            const hdf5::Values aItems = hdf5::itemsOf(aType, a);
            const hdf5::Values bItems = hdf5::itemsOf(bType, b);
            return aItems.extents == bItems.extents && unequal(aItems, bItems).count == 0;
        }
        if (aType.children.empty()) return std::equal(a, a + aType.size, b, b + bType.size);
        const std::vector<const TypeNode*>& others = counterparts(aType, bType);
        return aType.children.size() == bType.children.size() &&
               std::ranges::equal(aType.children, others, [&](const TypeNode& member, const TypeNode* other) {
                   return other != nullptr && equal(member, a + member.offset, *other, b + other->offset);
               });
    }

    /// For each field of one struct, that of the other with its name. They are looked up once for all values.
    [[nodiscard]] const std::vector<const TypeNode*>& counterparts(const TypeNode& a,
                                                                   const TypeNode& b) const {
        const auto [entry, isNew] = fields.try_emplace({&a, &b});
        for (std::size_t i = 0; isNew && i < a.children.size(); ++i)
            entry->second.push_back(b.field(a.children[i].name));
        return entry->second;
    }
};

} // namespace

UnequalValues findUnequal(const hdf5::Values& a, const hdf5::Values& b, Tolerance tolerance, const Job& job) {
    return Judge{a.owner, b.owner, tolerance, job}.unequal(a, b);
}

bool areComparable(const TypeNode& a, const TypeNode& b) {
    if (a.dtype || b.dtype) return a.dtype && b.dtype;
    return a.kind == b.kind || (a.isText() && b.isText()) || (a.isReference() && b.isReference());
}

std::pair<std::string, std::string> contrast(const hdf5::Values& a, const hdf5::Values& b,
                                             std::uint64_t index, const Job& job) {
    constexpr std::size_t kMostBytes = 80;
    const auto wholeText = [&](const hdf5::Values& values) {
        return hdf5::ValueText(values.owner, hdf5::kMaxValueBytes, job)
            .cell(*values.type, values.at(index))
            .text;
    };
    const std::string aText = wholeText(a);
    const std::string bText = wholeText(b);
    if (a.type->dtype && b.type->dtype)
        return tellApart({aText, bText}, {*a.type, a.at(index)}, {*b.type, b.at(index)});
    const auto common = static_cast<std::size_t>(std::ranges::mismatch(aText, bText).in1 - aText.begin());
    std::size_t start = common > kMostBytes / 2 ? common - kMostBytes / 4 : 0;
    // The excerpt must not start within a UTF-8 character.
    while (start > 0 && (aText[start] & 0xC0) == 0x80) --start;
    const auto excerpt = [&](const std::string& text, const TypeNode& type) {
        Cell cell{text.substr(start, kMostBytes + 4)};
        hdf5::ValueText::cut(cell, kMostBytes);
        if (start != 0) cell.text.insert(0, "...");
        return type.isText() ? '"' + cell.text + '"' : cell.text;
    };
    return {excerpt(aText, *a.type), excerpt(bText, *b.type)};
}

std::string meaningOf(const TypeNode& type) {
    std::set<std::string> parts;
    for (const EnumMember& member : type.members)
        parts.insert(fmt::format("{}={}", member.name, member.value));
    for (const TypeNode& member : type.children) {
        if (type.isStruct()) parts.insert(member.name + ": " + meaningOf(member));
    }
    return parts.empty() ? typeName(type) : fmt::format("{} {{{}}}", typeName(type), fmt::join(parts, ", "));
}

} // namespace h5prism::datasets
