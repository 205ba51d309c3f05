#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/edit/edited_file.hpp"
#include "engine/hdf5/edit/new_values.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/open_attribute.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// An attribute that may be changed, and need not exist.
struct Target {
    Object object;
    std::string name;

    Target(const EditedFile& file, const EditedPlace& place)
        : object(openOwn(file.root(), place.path)), name(*place.attribute) {
        if (name.empty()) throw Error(Status::InvalidArgument, "'" + text() + "' names no attribute");
        constexpr std::array<std::string_view, 4> kTies{"DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Dimid",
                                                        "_Netcdf4Coordinates"};
        // netCDF knows its dimensions by these, also those that no variable uses.
        const bool marksDimension = file.format() == FileFormat::Netcdf &&
                                    (name == "CLASS" || name == "NAME") &&
                                    object.kind == ObjectKind::Dataset && isScale(object);
        if (std::ranges::count(kTies, name) == 0 && !marksDimension &&
            !(name == "CLASS" && hasAttribute(object, "REFERENCE_LIST")))
            return;
        throw Error(Status::NotAllowed,
                    fmt::format("Cannot change {}: it ties dimension scales to their datasets", text()));
    }

    [[nodiscard]] EditedPlace place() const { return {object.path, name}; }
    [[nodiscard]] std::string text() const { return object.name() + '@' + name; }
    [[nodiscard]] Gate enter() const { return {object.file->path(), object.path, name}; }
    void requireReadable(FileFormat format, const Extents& extents) const {
        const std::string objection = format == FileFormat::Netcdf ? netcdfObjection(name, extents) : "";
        if (!objection.empty())
            throw Error(Status::NotSupported, fmt::format("Cannot set {}: {}", text(), objection));
    }
    void requireExisting() const {
        if (hasAttribute(object, name)) return;
        throw Error(Status::NoSuchName, fmt::format("{} has no attribute '{}'", object.name(), name));
    }
};

/// What an attribute is to hold.
struct Content {
    Handle type;
    Literal literal;
};

std::vector<const Literal*> leavesOf(const Literal& literal) {
    std::vector<const Literal*> leaves;
    literal.collectLeaves(leaves);
    return leaves;
}

bool isTruthValue(const Literal* word) {
    return strcasecmp(word->text.c_str(), "true") == 0 || strcasecmp(word->text.c_str(), "false") == 0;
}

/// The enum that h5py reads as NumPy's bool.
Handle makeBoolean() {
    Handle type = ownCreated(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {0, 1})
        checkCreation(H5Tenum_insert(type.get(), value == 0 ? "FALSE" : "TRUE", &value));
    return type;
}

/// The type that NumPy would give these words; empty if any is no number.
std::optional<DType> commonType(const std::vector<const Literal*>& words) {
    constexpr std::array kWidening{DType::Int64, DType::UInt64, DType::Float64, DType::Complex128};
    std::size_t widest = words.empty() ? 2 : 0;
    for (const Literal* word : words) {
        if (word->kind != Literal::Kind::Word || isTruthValue(word)) return std::nullopt;
        std::size_t needed = 3;
        if (const std::optional<TypedNumber> real = TypedNumber::parse(word->text)) {
            needed = !real->integer ? 2 : *real->integer > std::numeric_limits<std::int64_t>::max() ? 1 : 0;
        } else if (const auto [re, im] = splitComplex(word->text);
                   word->text.find('j') == std::string::npos || !TypedNumber::parse(re) ||
                   !TypedNumber::parse(im)) {
            return std::nullopt;
        }
        widest = std::max(widest, needed);
    }
    return kWidening.at(widest);
}

/// Strings in a list are quoted, which tells one from a text such as the unit [m/s].
bool isBracketedText(std::string_view text) {
    text = trimmed(text);
    return text.starts_with('[') && text.find('"') == std::string_view::npos && text != "[]";
}

/// CF wants these in the type of their variable.
bool sharesTypeOfValues(const Target& target) {
    constexpr std::array<std::string_view, 5> kNames{"_FillValue", "missing_value", "valid_min", "valid_max",
                                                     "valid_range"};
    return target.object.kind == ObjectKind::Dataset && std::ranges::count(kNames, target.name) != 0 &&
           typeOf(target.object).dtype;
}

Content newContent(const EditedFile& file, const Target& target, const std::string& value) {
    const std::string_view text = trimmed(value);
    for (const DType dtype : allDTypes().subspan(1)) {
        const std::string opening = std::string(dtypeName(dtype)) + '(';
        if (text.starts_with(opening) && text.ends_with(')'))
            return {makeType(dtype),
                    Literal::parse(text.substr(opening.size(), text.size() - opening.size() - 1))};
    }
    const bool isSpelled = text.starts_with('[') || text.starts_with('"');
    Literal literal = isSpelled ? Literal::parse(text) : Literal{.text = std::string(text)};
    const std::vector<const Literal*> leaves = leavesOf(literal);
    if (sharesTypeOfValues(target)) return {own(H5Dget_type(target.object.id())), std::move(literal)};
    if (const std::optional<DType> dtype = commonType(leaves)) return {makeType(*dtype), std::move(literal)};
    // netCDF and MATLAB have neither h5py's bool nor, as a rule, single strings of variable length.
    const bool isPlain = file.format() == FileFormat::Plain;
    if (isPlain && std::ranges::all_of(leaves, [](const Literal* word) {
            return word->kind == Literal::Kind::Word && isTruthValue(word);
        }))
        return {makeBoolean(), std::move(literal)};
    if (!isSpelled || isBracketedText(text)) literal = {.text = value};
    const bool isFixed = !isPlain && literal.kind != Literal::Kind::List;
    return {isFixed ? ownCreated(H5Tcopy(H5T_C_S1)) : makeType({.kind = TypeClass::VariableString}, {}),
            std::move(literal)};
}

/// Writers make a string attribute just as long as its text, so its length is no limit on a new text.
/// Returns how the text is to be laid out.
TypeNode fitToTexts(const EditedFile& file, Content& content) {
    TypeNode type = describeType(content.type.get());
    if (!type.isText()) return type;
    const bool isPlain = file.format() == FileFormat::Plain;
    std::uint64_t size = isPlain ? type.size : 1;
    bool needsUtf8 = false;
    for (const Literal* leaf : leavesOf(content.literal)) {
        size = std::max<std::uint64_t>(size, leaf->text.size() + (isPlain && type.nullTerminated ? 1 : 0));
        needsUtf8 |= !type.utf8 && !isAscii(leaf->text);
    }
    const bool isResized = type.kind == TypeClass::String && size != type.size;
    if (isResized || needsUtf8) content.type = ownCreated(H5Tcopy(content.type.get()));
    if (isResized) checkCreation(H5Tset_size(content.type.get(), size));
    if (needsUtf8) checkCreation(H5Tset_cset(content.type.get(), H5T_CSET_UTF8));
    type = describeType(content.type.get());
    type.nullTerminated = false;
    return type;
}

} // namespace

std::string netcdfObjection(const std::string& attribute, const Extents& extents) {
    constexpr std::size_t kLongestName = 256;
    if (attribute.size() > kLongestName)
        return fmt::format("a name in netCDF has at most {} bytes", kLongestName);
    if (extents.size() > 1) return "netCDF reads no attribute with several axes";
    if (attribute == "_FillValue" && elementCount(extents) != 1) return "netCDF takes only one fill value";
    return {};
}

Change setAttribute(const EditedFile& file, const EditedPlace& place, const std::string& value) {
    const Target target(file, place);
    const Gate gate = target.enter();
    std::optional<OpenAttribute> old;
    Space oldSpace;
    Content content;
    if (attributeExists(target.object.id(), target.name)) {
        old.emplace(target.object.id(), target.name);
        oldSpace = describeSpace(old->space.get());
        const bool isOneText = old->tree->isText() && (oldSpace.isNull || oldSpace.extents.empty() ||
                                                       (old->size() == 1 && isBracketedText(value)));
        content = {Handle::share(old->type->get()), Literal::parseFor(*old->tree, value, !isOneText)};
    } else {
        content = newContent(file, target, value);
    }
    const TypeNode type = fitToTexts(file, content);
    const NewValues values(content.literal, type, {target.text(), target.object});

    // netCDF keeps a single number as a list of one.
    Extents extents = values.extents();
    if (extents.empty() && old && old->size() == 1) extents = oldSpace.extents;
    target.requireReadable(file.format(), extents);
    const void* const bytes = elementCount(extents) == 0 ? nullptr : values.data();
    if (old && bytes != nullptr && extents == oldSpace.extents && content.type.get() == old->type->get()) {
        // It keeps its place in the order of creation this way.
        checkWrite(H5Awrite(old->attribute.get(), content.type.get(), bytes));
    } else {
        old.reset();
        writeAttribute(target.object.id(), target.name, content.type.get(), makeSpace(extents).get(), bytes);
    }
    Change change{.kind = EditKind::Set, .place = target.place(), .summary = "Set " + target.place().text()};
    if (!values.rounding().empty()) change.notes.push_back(values.rounding());
    return change;
}

Change moveAttribute(const EditedFile& file, const EditedPlace& from, const EditedPlace& to) {
    const Target source(file, from);
    const Target target(file, to);
    source.requireExisting();
    if (hasAttribute(target.object, target.name))
        throw Error(Status::AlreadyExists, target.text() + " already exists");
    const Gate gate = source.enter();
    {
        const OpenAttribute old(source.object.id(), source.name);
        target.requireReadable(file.format(), describeSpace(old.space.get()).extents);
        const auto values = old.read();
        writeAttribute(target.object.id(), target.name, old.type->get(), old.space.get(),
                       old.size() == 0 ? nullptr : values->bytes.data());
    }
    removeAttribute(source.object.id(), source.name);
    return {.kind = EditKind::Move,
            .place = source.place(),
            .to = target.place(),
            .summary = fmt::format("Moved {} to {}", source.place().text(), target.place().text())};
}

Change deleteAttribute(const EditedFile& file, const EditedPlace& place) {
    const Target target(file, place);
    target.requireExisting();
    const Gate gate = target.enter();
    removeAttribute(target.object.id(), target.name);
    return {.kind = EditKind::Delete, .place = target.place(), .summary = "Deleted " + target.place().text()};
}

} // namespace h5prism::hdf5
