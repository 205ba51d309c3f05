#include "engine/datasets/contract/contracted_array.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/datasets/contract/contract.hpp"
#include "engine/datasets/kept_array.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/ops/contract/einsum.hpp"

namespace h5prism::datasets {
namespace {

/// Each box reads its operands afresh, so boxes are large, and as square as they can be.
constexpr std::uint64_t kValuesPerBox = 1U << 18;
constexpr std::uint64_t kValuesPerRead = 1U << 24;

class ContractedArray final : public ComputedOrigin {
public:
    ContractedArray(const Contraction& whole, std::string subscripts,
                    const std::vector<stream::Array>& operands)
        : subscripts_(std::move(subscripts)) {
        std::vector<Extents> shapes;
        for (const stream::Array& operand : operands) {
            addInput(operand);
            shapes.push_back(operand.extents());
        }
        einsum_ = ops::Einsum::parse(subscripts_, shapes);
        storedType = whole.dtype();
        extents = whole.extents();
        packing.notes = whole.notes();
        hasMissingComplex = false; // A contraction takes missing values as NaN.
        costs.valuesPerParallelRead = kValuesPerRead;
        setKey("einsum " + subscripts_);
    }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        return tileInRows(selectedExtents(selection), 1).joinedInCubes(kValuesPerBox);
    }

    /// The contraction of the operands' parts that give a selection of the result.
    [[nodiscard]] Contraction contractionFor(const Selection& selection) const {
        Selection ofModes = selectAll(einsum_.extents);
        for (std::size_t axis = 0; axis < selection.size(); ++axis)
            ofModes[einsum_.output[axis]] = selection[axis];
        std::vector<stream::Array> parts;
        for (const stream::Array& operand : inputs()) {
            Selection own = selectAll(operand.extents());
            for (std::size_t axis = 0; axis < own.size(); ++axis) {
                if (own[axis].count != 1) own[axis] = ofModes[einsum_.inputs[parts.size()][axis]];
            }
            parts.push_back(operand.sliced(undropped(own)));
        }
        return {subscripts_, std::move(parts)};
    }

private:
    std::string subscripts_;
    ops::Einsum einsum_;
};

/// It reports progress to its job, since only `kept` reads this array.
class ContractedReader final : public stream::Origin::Reader {
public:
    ContractedReader(const ContractedArray& origin, const Job& job) : origin_(origin), job_(job) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const Tensor result = targetTensor(origin_.storedType, selection, target, targetStrides);
        origin_.contractionFor(selection).run(
            [&](const Box& box, const ConstTensor& values) { copyOnHost(result.sliced(box), values); }, job_);
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    const ContractedArray& origin_;
    const Job& job_;
};

std::unique_ptr<stream::Origin::Reader>
ContractedArray::reader(const stream::Array& /*array*/, const Job& job, stream::Visits /*visits*/) const {
    return std::make_unique<ContractedReader>(*this, job);
}

} // namespace

stream::Array contracted(const std::string& subscripts, const std::vector<stream::Array>& operands,
                         const std::string& name) {
    const Contraction whole(subscripts, operands);
    const auto origin = std::make_shared<ContractedArray>(whole, subscripts, operands);
    origin->text = name;
    return kept(stream::Array(origin), name, [whole](const Job& job) { return whole.labels(job); }, operands);
}

} // namespace h5prism::datasets
