#pragma once

#include "engine/core/ranks.hpp"
#include "engine/core/tensor.hpp"

#include <mutex>

namespace h5prism::stream {

/// Takes the boxes of a result from the kernels of a shared trip to a sink, on each rank that has one.
class BoxRelay {
public:
    using Sink = std::function<void(const Box&, const ConstTensor&)>;

    /// All ranks make one at the same step. A rank that does not want the result gives an empty sink.
    explicit BoxRelay(Sink sink);
    BoxRelay(const BoxRelay&) = delete;
    BoxRelay& operator=(const BoxRelay&) = delete;

    /// For the trip's plan. The caller says in it how much will be put.
    [[nodiscard]] ranks::Mailing& mailing() { return mailing_; }
    /// `values` is a host tensor, row-major without gaps. Any thread may call it. With one rank it calls the
    /// sink, and with more the trip does so later.
    void put(const Box& box, const ConstTensor& values);

private:
    Sink sink_;
    std::vector<bool> isWantedBy_;
    ranks::Mailing mailing_;
    std::mutex mutex_;
};

} // namespace h5prism::stream
