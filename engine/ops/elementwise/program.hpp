#pragma once

// Runs a graph of steps over tensors on the CPU. It takes about a thousand elements through all the steps
// before it starts on the next, so what lies between the steps never leaves the core's first cache.

#include "engine/core/host_memory.hpp"
#include "engine/ops/elementwise/step.hpp"

#include <array>
#include <functional>
#include <map>

namespace h5prism::ops::elementwise {

/// Immutable, and usable from any thread.
class Program {
public:
    /// Gives one number for each input that it tells apart from the others, counting from 0.
    using Numbering = std::function<std::size_t(const Input&)>;

    /// `parts` are a real result, or the two parts of a complex one, in the lane of `dtype`'s parts.
    Program(const std::vector<Step>& parts, DType dtype, const Numbering& numberOf);

    /// Differs for any other computation on the same inputs.
    [[nodiscard]] const std::string& listing() const { return listing_; }
    /// The memory of one Runner.
    [[nodiscard]] std::uint64_t workspaceBytes() const;
    /// For the choice of a device: how many multiplications take about as long as one value.
    [[nodiscard]] double flopsPerValue() const;
    [[nodiscard]] bool usesLane(Lane lane) const;

    /// Runs a program on one thread. The program must outlive it.
    class Runner {
    public:
        explicit Runner(const Program& program);

        /// The inputs broadcast to the result's extents. Throws ValueOutOfRange if a step fails.
        void run(std::span<const ConstTensor> inputs, const Tensor& result);

    private:
        /// Where some rows of a tensor lie. The strides count elements.
        struct Rows {
            std::byte* first = nullptr;
            std::int64_t stride = 0;
            std::int64_t rowStride = 0;

            [[nodiscard]] bool hasNoGaps(std::size_t rows, std::size_t length) const {
                return stride == 1 && (rows == 1 || std::cmp_equal(rowStride, length));
            }
        };

        [[nodiscard]] std::byte* memoryOf(std::size_t instruction) const;
        /// `tensors_` has the inputs, and then the result.
        void runBlock(std::size_t rows, std::size_t length);
        void store(std::size_t rows, std::size_t length);

        const Program& program_;
        HostBytes workspace_;
        std::vector<Rows> tensors_;
        /// Where each instruction's values are at present.
        std::vector<const void*> values_;
    };

private:
    friend class GpuProgram;

    struct Instruction {
        Step step;
        /// Earlier instructions. Those that the step lacks are 0.
        std::array<std::size_t, 3> operands{};
        Kernel kernel = nullptr;
        Mover loader = nullptr;
        std::size_t input = 0;
        /// A load's numbers can be used where they lie, if they have no gaps.
        bool isVerbatim = false;
    };

    /// The places in which instructions leave their values.
    struct Slots {
        std::vector<std::size_t> ofInstruction;
        std::size_t count = 0;
    };

    /// Which instruction does each step, and each line of the listing.
    struct Known {
        std::map<const Step::Node*, std::size_t> steps;
        std::map<std::string, std::size_t> lines;
    };

    std::size_t add(const Step& step, const Numbering& numberOf, Known& known);
    /// A slot is used again once its values have had their last use.
    [[nodiscard]] Slots assignSlots(bool constantsStay) const;

    std::vector<Instruction> instructions_;
    std::vector<std::size_t> parts_;
    Mover storer_;
    std::size_t partBytes_;
    /// The last instruction can write straight into a result that has no gaps.
    bool endsInResult_ = false;
    /// Null unless it can store the two parts in a result that has no gaps.
    Kernel interleaver_ = nullptr;
    Slots slots_;
    std::size_t widestLaneBytes_ = 0;
    std::string listing_;
};

} // namespace h5prism::ops::elementwise
