#include "engine/datasets/computed_origin.hpp"

#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/stored_array.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// A thousand joined files may each be scaled in their own way.
constexpr std::size_t kMostNotes = 12;
/// A key names each source as often as it is read, so this allows about a hundred thousand of them.
constexpr std::size_t kLongestKey = 16U << 20;

void addNew(std::vector<std::string>& known, const std::vector<std::string>& more) {
    for (const std::string& text : more) {
        if (known.size() < kMostNotes && std::ranges::count(known, text) == 0) known.push_back(text);
    }
}

} // namespace

void ComputedOrigin::requireUnchanged() const {
    for (const stream::Array& input : inputs_) input.origin().requireUnchanged();
}

void ComputedOrigin::addInput(const stream::Array& input) {
    inputs_.push_back(input);
    for (const FileVersion& file : input.origin().files) {
        if (filesOfInputs_.insert(file).second) files.push_back(file);
    }
    addNotesOf(input.origin().packing);
    hasMissingComplex |= datasets::hasMissingComplex(input);
}

void ComputedOrigin::takeValuesOf(const stream::Array& input) {
    const stream::Array exact = input.withExactIntegers();
    addInput(exact);
    storedType = exact.dtype();
    mark = exact.missingMark();
    isBoolean = datasets::isBoolean(input);
    costs = input.origin().costs;
    costs.allowsBands = false;
}

void ComputedOrigin::addNotesOf(const hdf5::Packing& declared) {
    addNew(packing.notes, declared.notes);
    if (!declared.marksMissing()) return;
    inherited_.onlyDefaultFill =
        declared.onlyDefaultFill && (inherited_.onlyDefaultFill || !inherited_.marksMissing());
    addNew(inherited_.missingRules, declared.missingRules);
}

void ComputedOrigin::setKey(const std::string& operation) {
    const std::string note = "Missing complex values are NaN outside of an expression.";
    hasMissingComplex &= isComplex(storedType);
    std::erase(packing.notes, note);
    if (hasMissingComplex) packing.notes.push_back(note);
    if (mark) {
        packing.missingRules = inherited_.missingRules;
        packing.onlyDefaultFill = inherited_.onlyDefaultFill;
    }
    key = operation;
    for (const stream::Array& input : inputs_) {
        const std::string own = stream::keyOf(input);
        if (own.empty()) return key.clear();
        key += '(' + std::to_string(own.size()) + ':' + own + ')';
        if (key.size() > kLongestKey)
            throw Error(Status::LimitExceeded,
                        "The expression reads too many arrays, or the same ones too many times");
    }
}

Labels labelsReindexed(const stream::Array& array, std::size_t axis, const Job& job,
                       const std::function<std::string(const std::string& scale)>& reindex) {
    Labels labels = labelsOf(array, job);
    if (labels.axes.empty()) return labels;
    AxisLabels& along = labels.axes[axis];
    along.bins.reset();
    along.scales.resize(along.hasRuler ? 1 : 0);
    for (Source& scale : along.scales)
        scale = {.path = '=' + reindex(asOperand(scale)), .allowExternal = scale.allowExternal};
    return labels;
}

const ComputedOrigin* computedOriginOf(const stream::Array& array) {
    return dynamic_cast<const ComputedOrigin*>(&array.origin());
}

bool hasMissingComplex(const stream::Array& array) {
    const ComputedOrigin* const computed = computedOriginOf(array);
    return computed != nullptr && computed->hasMissingComplex;
}

bool isBoolean(const stream::Array& array) {
    if (!isInteger(array.valueType())) return false;
    if (const ComputedOrigin* const computed = computedOriginOf(array)) return computed->isBoolean;
    return array.stored() != nullptr && array.stored()->located.leaf.type->isBoolean();
}

} // namespace h5prism::datasets
