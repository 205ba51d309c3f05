#include "engine/datasets/expression/function.hpp"
#include "engine/datasets/signals/signals.hpp"

#include <fmt/format.h>

#include <cmath>

namespace h5prism::expression {
namespace {

Value transformed(bool isInverse, const Call& call) {
    const stream::Array x = call["x"].array();
    const std::size_t axis = call["axis"].axis(x.extents().size());
    const std::int64_t length =
        call["n"].isNone() ? static_cast<std::int64_t>(x.extents()[axis]) : call["n"].integer();
    if (length < 1) throw Error(Status::InvalidArgument, "A transform needs a length of at least 1");
    const std::string& norm = call["norm"].text();
    if (norm != "backward" && norm != "ortho" && norm != "forward")
        call["norm"].fail({Status::InvalidArgument, "Expected 'backward', 'ortho' or 'forward'"});
    const auto count = static_cast<double>(length);
    const double divisor = norm == "ortho" ? std::sqrt(count) : (norm == "backward") == isInverse ? count : 1;
    return datasets::fourier(x, {axis, static_cast<std::uint64_t>(length), isInverse, 1 / divisor},
                             call.text);
}

Value shifted(bool isInverse, const Call& call) {
    stream::Array x = call["x"].array();
    for (const std::size_t axis : call["axes"].axes(x.extents().size())) {
        const std::uint64_t length = x.extents()[axis];
        if (length < 2) continue;
        const auto labelling = [x, axis, name = call.name](const Job& job) {
            return datasets::labelsReindexed(
                x, axis, job, [&](const std::string& scale) { return fmt::format("{}({})", name, scale); });
        };
        x = datasets::rotated(x, axis, isInverse ? length / 2 : (length + 1) / 2, call.text, labelling);
    }
    return x;
}

Value frequencies(const Call& call) {
    const std::int64_t length = call["n"].integer();
    const double period = static_cast<double>(length) * call["d"].number();
    if (length < 1 || !std::isnormal(period))
        throw Error(Status::InvalidArgument,
                    "Frequencies need a length of at least 1, and a finite step that is not 0");
    return formula(datasets::frequenciesText(length, period), {});
}

} // namespace

std::vector<Function> signalFunctions() {
    return {
        {"fft(x, n=None, axis=-1, norm='backward')", "The discrete Fourier transform along an axis.",
         std::bind_front(transformed, false)},
        {"ifft(x, n=None, axis=-1, norm='backward')", "The inverse Fourier transform along an axis.",
         std::bind_front(transformed, true)},
        {"fftshift(x, axes=None)", "Moves frequency 0 to the middle of some axes, or of all.",
         std::bind_front(shifted, false)},
        {"ifftshift(x, axes=None)", "Undoes fftshift.", std::bind_front(shifted, true)},
        {"fftfreq(n, d=1)", "The frequencies of a transform of n samples that lie d apart.", frequencies}};
}

} // namespace h5prism::expression
