#include "engine/hdf5/values/value_text.hpp"

#include "engine/hdf5/objects/references.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kListedItems = 1000;
constexpr std::size_t kTreeNodes = 50'000;
constexpr std::size_t kWholeTreeNodes = 250'000;

/// Stands for the items at the end of a list that are left out.
ValueNode restOfList(std::uint64_t count) {
    return {.name = "...",
            .value = {.text = fmt::format("{} more {}", count, count == 1 ? "item" : "items"), .cut = true}};
}

const std::string* enumName(const TypeNode& type, const std::byte* value) {
    if (type.members.empty()) return nullptr;
    const auto number = static_cast<std::int64_t>(integerAt(type, value));
    const auto found = std::ranges::lower_bound(type.members, number, {}, &EnumMember::value);
    return found != type.members.end() && found->value == number ? &found->name : nullptr;
}

} // namespace

/// Builds one text, and stops soon after it is longer than allowed.
class ValueText::Writer {
public:
    explicit Writer(const ValueText& settings) : settings_(settings) {}

    void writeAlone(const TypeNode& type, const std::byte* value) {
        if (type.isText()) cell_.text = stringAt(type, value).substr(0, room());
        else cell_.kind = write(type, value);
    }

    void writeList(const Values& items, const std::byte* first, std::size_t axis = 0) {
        if (axis == items.extents.size()) {
            write(*items.type, first);
            return;
        }
        cell_.text += '[';
        for (std::uint64_t index = 0; index < items.extents[axis] && room() != 0; ++index) {
            if (index != 0) cell_.text += ", ";
            writeList(items, first + static_cast<std::int64_t>(index) * items.strides[axis], axis + 1);
        }
        cell_.text += ']';
    }

    Cell finish() {
        cut(cell_, settings_.maxBytes_);
        return std::move(cell_);
    }

    /// If set, gets every reference's target.
    std::vector<Source>* targets = nullptr;

private:
    /// Bytes that can still be added before the text is known to be too long.
    [[nodiscard]] std::size_t room() const {
        return cell_.text.size() > settings_.maxBytes_ ? 0 : settings_.maxBytes_ - cell_.text.size() + 1;
    }

    CellKind write(const TypeNode& type, const std::byte* value) {
        if (const std::string* const name = enumName(type, value)) {
            cell_.text += *name;
        } else if (type.kind == TypeClass::Bitfield && type.dtype) {
            cell_.text += fmt::format("0x{:0{}x}", static_cast<UInt128>(integerAt(type, value)),
                                      divideUp(type.number.bits, 4));
        } else if (type.dtype) {
            cell_.text += formatStored(type, value);
            return isComplex(*type.dtype) ? CellKind::Complex : CellKind::Number;
        } else if (type.isText()) {
            writeQuoted(stringAt(type, value).substr(0, room()));
        } else if (type.isReference()) {
            writeReference(type, value);
        } else if (type.isList()) {
            const Values items = itemsOf(type, value);
            writeList(items, items.first);
        } else if (!type.children.empty()) {
            writeMembers(type, value);
        } else {
            cell_.text += "0x";
            for (std::uint64_t at = 0; at < type.size && room() != 0; ++at) {
                cell_.text += fmt::format("{:02x}", std::to_integer<int>(value[at]));
            }
        }
        return CellKind::Text;
    }

    void writeQuoted(std::string_view text) {
        cell_.text += '"';
        for (const char letter : text) {
            if (letter == '"' || letter == '\\') cell_.text += '\\';
            cell_.text += letter;
        }
        cell_.text += '"';
    }

    void writeReference(const TypeNode& type, const std::byte* value) {
        Cell reference = followReference(settings_.owner_, type, value, room(), settings_.job_);
        cell_.text += reference.text;
        if (targets != nullptr && reference.target) targets->push_back(*reference.target);
        if (!cell_.target) cell_.target = std::move(reference.target);
    }

    void writeMembers(const TypeNode& type, const std::byte* value) {
        cell_.text += '{';
        for (const TypeNode& member : type.children) {
            if (room() == 0) break;
            cell_.text.append(&member == type.children.data() ? "" : ", ").append(member.name).append(": ");
            write(member, value + member.offset);
        }
        cell_.text += '}';
    }

    const ValueText& settings_;
    Cell cell_;
};

Cell ValueText::cell(const TypeNode& type, const std::byte* value) const {
    Writer writer(*this);
    writer.writeAlone(type, value);
    return writer.finish();
}

Cell ValueText::cell(const Values& values) const {
    if (values.size() == 0) return {"[]"};
    if (values.extents.empty()) return cell(*values.type, values.first);
    Writer writer(*this);
    writer.writeList(values, values.first);
    return writer.finish();
}

std::vector<Source> ValueText::targets(const Values& values, std::size_t limit) const {
    std::vector<Source> found;
    if (!values.type->isIndirect() || values.type->isText() || values.size() == 0) return found;
    Writer writer(*this);
    writer.targets = &found;
    writer.writeList(values, values.first);
    if (found.size() > limit) found.resize(limit);
    return found;
}

ValueNode ValueText::tree(const TypeNode& type, const std::byte* value, bool wholeLists) const {
    constexpr std::size_t kSummaryBytes = 256;
    const ValueText summary(owner_, std::min(maxBytes_, kSummaryBytes), job_);
    struct Pending {
        ValueNode* node;
        const TypeNode* type;
        const std::byte* value;
    };
    // Level by level, so that a huge member does not use up the nodes of its siblings.
    ValueNode root{.offset = 0};
    std::size_t nodes = 0;
    for (std::deque<Pending> queue{{&root, &type, value}}; !queue.empty(); queue.pop_front()) {
        job_.throwIfStopped();
        const auto [node, itsType, itsValue] = queue.front();
        node->type = typeName(*itsType);
        node->value = (itsType->children.empty() ? *this : summary).cell(*itsType, itsValue);
        if (nodes > (wholeLists ? kWholeTreeNodes : kTreeNodes)) continue;
        const bool list = node->isList = itsType->isList();
        const Values items = list ? itemsOf(*itsType, itsValue) : Values{};
        const std::uint64_t count = list ? items.size() : itsType->children.size();
        const std::uint64_t listed =
            list ? std::min<std::uint64_t>(count, wholeLists ? kWholeTreeNodes : kListedItems) : count;
        node->children.resize(listed);
        if (listed < count) node->children.push_back(restOfList(count - listed));
        nodes += listed;
        for (std::size_t index = 0; index < listed; ++index) {
            ValueNode& child = node->children[index];
            const TypeNode& childType = itsType->children[list ? 0 : index];
            const std::byte* const childValue = list ? items.at(index) : itsValue + childType.offset;
            child.name = list ? formatCoordinates(unravel(index, items.extents)) : childType.name;
            if (node->offset && itsType->kind != TypeClass::Sequence) {
                child.offset = static_cast<std::uint64_t>(childValue - value);
            }
            queue.push_back({&child, &childType, childValue});
        }
    }
    return root;
}

void ValueText::cut(Cell& cell, std::size_t maxBytes) {
    if (cell.text.size() <= maxBytes) return;
    std::size_t end = maxBytes;
    const auto continuesCharacter = [&] {
        return (static_cast<unsigned char>(cell.text[end]) & 0xc0) == 0x80;
    };
    while (end > 0 && maxBytes - end < 3 && continuesCharacter()) --end;
    cell.text.resize(end);
    cell.text += "...";
    cell.kind = CellKind::Text;
    cell.cut = true;
}

} // namespace h5prism::hdf5
