#include "ui/shell/difference.hpp"

#include "engine/protocol/browse.hpp"
#include "engine/protocol/measure.hpp"

#include <algorithm>
#include <filesystem>

namespace h5prism::ui {
namespace {

constexpr double kBytesWrittenUnasked = 1 << 30;

} // namespace

Difference::Difference(Session& session, const Source& a, const Source& b, bool mayWrite, Listener listener)
    : session_(session),
      a_(session.withChoices(a)),
      b_(session.withChoices(b)),
      mayWrite_(mayWrite),
      listener_(std::move(listener)) {
    lookUp(a_);
}

Difference::~Difference() {
    if (file_.empty()) return;
    session_.release(file_);
    std::error_code ignored; // The scratch folder goes with the window in any case.
    std::filesystem::remove(file_, ignored);
}

bool Difference::isOf(const Source& a, const Source& b) const {
    return !failed_ && a_ == session_.withChoices(a) && b_ == session_.withChoices(b);
}

void Difference::fail(const protocol::Failure& failure, const Source& source) {
    failed_ = true;
    listener_.onFailure(failure, source);
}

void Difference::lookUp(const Source& source) {
    ticket_ = session_.engine().send(
        protocol::DescribeRequest{source}, [this, source](Outcome<protocol::Description> outcome) {
            if (!outcome) return fail(outcome.failure, source);
            operands_.push_back({source, std::make_shared<protocol::Description>(std::move(*outcome.reply))});
            listener_.onOperand(operands_.back());
            if (operands_.size() == 1) lookUp(b_);
            else plan();
        });
}

void Difference::plan() {
    const Subject& a = operands_[0];
    const Subject& b = operands_[1];
    if (!a.dtype() || !b.dtype())
        return fail({Status::UnsupportedDatatype,
                     "Only numbers have a difference. Compare lists how other values differ."},
                    a_);
    if (a.extents() != b.extents()) {
        const AxisOrder order = session_.axisOrder();
        const QString shapes = order.shapeText(a.extents()) + " and " + order.shapeText(b.extents());
        return fail({Status::TensorMismatch, "There is no difference of the shapes " + shapes.toStdString()},
                    a_);
    }
    const double bytes = a.size() * static_cast<double>(byteSize(differenceType(*a.dtype(), *b.dtype())));
    if (mayWrite_ && bytes <= kBytesWrittenUnasked) compute();
    else listener_.onAsking(static_cast<std::uint64_t>(std::min(bytes, 0x1p63)));
}

void Difference::compute() {
    file_ = session_.engine().newScratchFile("difference");
    const Destination place{.file = file_, .path = "/difference", .isTemporary = true};
    listener_.onProgress({});
    ticket_ = session_.engine().send(
        protocol::CompareRequest{a_, b_, {.difference = place}},
        [this, place](const Outcome<protocol::CompareReply>& outcome) {
            // The offer to allow external storage must be for the file that needs it.
            const bool namesA = outcome.failure.message.find(a_.file) != std::string::npos;
            if (!outcome) return fail(outcome.failure, namesA && !a_.allowExternal ? a_ : b_);
            result_ = Source{place.file, place.path};
            listener_.onReady(*result_);
        },
        {}, listener_.onProgress);
}

} // namespace h5prism::ui
