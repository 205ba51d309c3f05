#include "engine/datasets/convert/retyping.hpp"

#include "engine/core/name_list.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/tree_walk.hpp"
#include "engine/hdf5/packing/reading.hpp"
#include "engine/hdf5/storage/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using NewAttributes = std::map<std::string, hdf5::NewAttribute>;

/// The dataset's own attributes that say which stored values are missing.
std::vector<std::string> attributesOfMissing(const hdf5::Packing& packing) {
    std::vector<std::string> names;
    std::ranges::copy_if(packing.attributes, std::back_inserter(names), [&](const std::string& name) {
        return std::ranges::count(packing.missingRules, name) != 0;
    });
    return names;
}

/// Whether netCDF's default fill value marks values as missing.
bool usesDefaultFill(const hdf5::Packing& packing, DType dtype) {
    return !packing.missing.empty() && std::ranges::count(packing.attributes, "_FillValue") == 0 &&
           std::ranges::count(packing.missing, hdf5::netcdfDefaultFill(dtype)) != 0;
}

/// Rounds an attribute's numbers as the values are. Those beyond the new type become its limits.
hdf5::NewAttribute rounded(const std::vector<long double>& numbers, DType from, DType to) {
    hdf5::NewAttribute attribute{to};
    for (const long double number : numbers) {
        const Element element(numberAt(from, Element(number, from).bytes.data()), to);
        attribute.numbers.insert(attribute.numbers.end(), element.bytes.begin(), element.bytes.end());
    }
    return attribute;
}

/// The stored values keep their marks and limits, in the new type.
void keepMarks(Retyping& retyping) {
    ConversionPlan& plan = retyping.plan;
    const hdf5::Packing& packing = plan.packing;
    for (const std::string& name : attributesOfMissing(packing))
        retyping.attributes[name] =
            rounded(hdf5::declaredAttribute(plan.source->dataset, name)->numbers, plan.readAs, plan.target);
    const std::optional<long double> usual = hdf5::netcdfDefaultFill(plan.readAs);
    if (usesDefaultFill(packing, plan.readAs) && usual != hdf5::netcdfDefaultFill(plan.target)) {
        retyping.attributes["_FillValue"] = rounded({*usual}, plan.readAs, plan.target);
        retyping.layout.fill = retyping.attributes["_FillValue"].numbers;
    }
    // Many files give one mark under two names. The quicker check for a single mark is then enough.
    if (plan.marks && !packing.lowest && !packing.highest &&
        std::ranges::adjacent_find(packing.missing, std::not_equal_to()) == packing.missing.end())
        plan.missingAfterwards.reset();
}

/// The old mark does not fit the new type, so missing values get that type's usual one.
void replaceMarks(Retyping& retyping) {
    const ConversionPlan& plan = retyping.plan;
    for (const std::string& name : attributesOfMissing(plan.packing)) retyping.attributes[name] = {};
    if (!plan.marks) return;
    retyping.layout.fill = bytesOfMark(plan.marks->target, plan.target);
    retyping.attributes["_FillValue"] = {plan.target, retyping.layout.fill};
}

/// In MATLAB's files, text, truth values, empty arrays, sparse indices and objects are stored as numbers too.
bool isMatlabNumbers(const hdf5::Object& dataset, DType dtype) {
    // The insides of objects lie among the contents of cells, under /#refs#.
    const bool mayBeInObject =
        dataset.path.starts_with("/#") && hdf5::findLink(hdf5::openRoot(dataset.file), "#subsystem#");
    return hdf5::textOf(dataset, "MATLAB_class") == hdf5::matlabClass(dtype) &&
           !hdf5::hasAttribute(dataset, "MATLAB_empty") && !mayBeInObject;
}

} // namespace

Retyper::Retyper(const hdf5::Object& top, const ConvertOptions& options, hdf5::FileFormat format,
                 const Job& job)
    : options_(options),
      format_(format),
      isFromMatlab_(hdf5::formatOfFile(hdf5::openRoot(top.file)) == hdf5::FileFormat::Matlab) {
    if (!(options.to || options.complexStyle) || top.kind != ObjectKind::Group) return;
    noteAxesNamedBy(top, top);
    const auto visit = [&](const hdf5::WalkStep& step) {
        if (step.child.link != LinkKind::Hard || step.child.kind == ObjectKind::Datatype) return;
        const hdf5::Object object = hdf5::openHardLink(step.group, step.child.name);
        noteAxesNamedBy(object, object.kind == ObjectKind::Group ? object : step.group);
        if (object.kind == ObjectKind::Dataset) noteSourcesOf(object);
    };
    hdf5::walkTree(top, top.path, job, visit,
                   [](const std::string& /*path*/, const Error& error) { throw error; });
}

// NeXus names axes in a group's or a signal's `axes`, and CF in the other three. NWB has one fixed name.
void Retyper::noteAxesNamedBy(const hdf5::Object& object, const hdf5::Object& group) {
    if (!hdf5::hasAttributes(object)) return;
    std::vector<std::string> names;
    for (const std::string& attribute : hdf5::attributeNames(object)) {
        if (attribute == "axes" || attribute == "coordinates" || attribute == "bounds" ||
            attribute == "climatology")
            std::ranges::move(hdf5::namesOf(object, attribute), std::back_inserter(names));
        else if (attribute.ends_with("_indices")) names.push_back(attribute.substr(0, attribute.rfind('_')));
        else if (attribute == "neurodata_type" && object.kind == ObjectKind::Group)
            names.emplace_back("timestamps");
    }
    for (const std::string& name : names) {
        try {
            const hdf5::Object axis = hdf5::openPath(group, name);
            if (axis.file->version() == group.file->version()) namedAxes_.insert(axis.address);
        } catch (const Error& error) {
            if (error.status() == Status::Cancelled) throw;
        }
    }
}

// A virtual dataset keeps its type and attributes. It would read renamed complex parts as zeros, and a
// rounded mark for missing values as a number.
void Retyper::noteSourcesOf(const hdf5::Object& dataset) {
    const auto note = [&](const hdf5::MappedSource& mapped) {
        if (mapped.source != nullptr && mapped.source->dataset.file->version() == dataset.file->version())
            virtualSources_.insert(mapped.source->dataset.address);
    };
    try {
        static_cast<void>(hdf5::visitSources(hdf5::locateObject(dataset), note));
    } catch (const Error& error) {
        if (error.status() == Status::Cancelled) throw;
    }
}

bool Retyper::isAxis(const hdf5::Object& dataset) const {
    return namedAxes_.contains(dataset.address) || hdf5::isScale(dataset) ||
           !hdf5::integersOf(dataset, "axis").empty();
}

bool Retyper::isOfAskedKind(const TypeNode& type) const {
    if (!type.dtype) return false;
    if (isComplex(*type.dtype)) return options_.complexStyle || (options_.to && isComplex(*options_.to));
    return options_.to && !isComplex(*options_.to) &&
           type.kind == (isInteger(*options_.to) ? TypeClass::Integer : TypeClass::Float);
}

std::optional<Retyping> Retyper::plan(const hdf5::Located& source) {
    const TypeNode& type = *source.type;
    if (!isOfAskedKind(type)) return std::nullopt;
    metAskedKind_ = true;
    const DType from = *type.dtype;
    const DType to = options_.to && isComplex(*options_.to) == isComplex(from) ? *options_.to : from;
    const hdf5::Object& dataset = source.dataset;
    const bool respells = isComplex(from) && options_.complexStyle;
    if ((to == from && type.exact && !respells) || (isFromMatlab_ && !isMatlabNumbers(dataset, from)))
        return std::nullopt;
    if (isAxis(dataset)) {
        if (!hdf5::isBareDimension(dataset)) keptAxes_.push_back(dataset.path);
        return std::nullopt;
    }
    if (virtualSources_.contains(dataset.address)) {
        keptSources_.push_back(dataset.path);
        return std::nullopt;
    }

    const hdf5::Packing packing = hdf5::declaredPacking(source);
    const bool marksFit =
        std::ranges::all_of(packing.missing, [&](long double mark) { return Element(mark, to).fits; });
    const std::size_t ownRules =
        attributesOfMissing(packing).size() + packing.masks.size() + (usesDefaultFill(packing, from) ? 1 : 0);
    // Rules outside the dataset's own attributes would still describe the old type, as would a committed
    // type.
    if (packing.isUnsigned || packing.missingRules.size() > ownRules || hdf5::hasCommittedType(source) ||
        (!marksFit && (packing.scales() || !packing.masks.empty()))) {
        keptForMeaning_.push_back(dataset.path);
        return std::nullopt;
    }

    const ConvertOptions options{
        .to = to, .saturate = options_.saturate, .complexStyle = options_.complexStyle};
    hdf5::Located read = source;
    read.source.raw = marksFit;
    Retyping retyping{ConversionPlan::of(read, options, format_)};
    retyping.layout = retyping.plan.layout(options);
    if (type.kind == TypeClass::Complex && !options.complexStyle && !isInteger(to))
        retyping.layout.complex = hdf5::ComplexSpelling::of(ComplexStyle::Native);
    if (retyping.plan.unpacks) {
        replaceMarks(retyping);
        markedAnew_.push_back(dataset.path);
    } else {
        keepMarks(retyping);
    }
    if (const hdf5::MaybeDeclared range = hdf5::declaredAttribute(dataset, "actual_range");
        range && range->dtype == from && !packing.scales() && !isComplex(from))
        retyping.attributes["actual_range"] = rounded(range->numbers, from, to);
    if (hdf5::hasAttribute(dataset, "MATLAB_class"))
        retyping.attributes["MATLAB_class"] = {.text = hdf5::matlabClass(to)};
    return retyping;
}

std::vector<std::string> Retyper::notes() const {
    std::vector<std::string> notes;
    if (options_.to && !metAskedKind_) {
        const char* const kind = isComplex(*options_.to)   ? "complex numbers"
                                 : isInteger(*options_.to) ? "integers"
                                                           : "floats";
        notes.push_back(
            fmt::format("No dataset holds {}, so none became {}.", kind, dtypeName(*options_.to)));
    }
    for (const auto& [words, names] :
         {std::pair("Axes keep their type", &keptAxes_),
          std::pair("The sources of virtual datasets keep their type", &keptSources_),
          std::pair("These datasets keep their type, because it is a named datatype or their scaling or "
                    "missing values depend on it",
                    &keptForMeaning_),
          std::pair("These datasets have a new _FillValue, because the old one does not fit the new type",
                    &markedAnew_)}) {
        if (!names->empty()) notes.push_back(fmt::format("{}: {}.", words, shortList(*names)));
    }
    return notes;
}

} // namespace h5prism::datasets
