#pragma once

// The per-element rule of every reduction, for CPU and GPU. A reduction folds values into running
// states, merges states, and finishes them into results. A complex tensor folds as a real one with a
// last axis of two parts.

#include "engine/core/dtype.hpp"

namespace h5prism::ops {

/// Only a GPU folds Moments by a FoldRule. The CPU has moment_kernels for them.
enum class Combine : std::uint8_t { Add, Min, Max, Moments };

/// Some values, as their number, their mean, and the sum of their squared distances from that. For a root
/// mean square the mean stays 0.
struct Moment {
    double count;
    double mean;
    double squares;

    /// Takes in `more` values, by the sums of their distances from `mean` and of the squares of those. The
    /// distances are small where the values lie close together, so that nothing large has to cancel.
    H5PRISM_HOST_DEVICE void add(double more, double distances, double squaredDistances) {
        count += more;
        const double shift = distances / (count > 1 ? count : 1);
        mean += shift;
        squares += squaredDistances - distances * shift;
    }

    H5PRISM_HOST_DEVICE void merge(const Moment& other) {
        const double distance = other.mean - mean;
        const double total = count + other.count;
        const double shift = distance * (other.count / (total > 1 ? total : 1));
        mean += shift;
        squares += other.squares + shift * (distance * count);
        count = total;
    }
};

struct FoldRule {
    DType part = DType::Float64; ///< The real type that is read.
    Combine combine = Combine::Add;
    bool skipNan = false;
    bool counts = false; ///< Adds 1 for each value that is not skipped.
    bool pairs = false;  ///< The parts of a complex value, at offsets that differ in bit 0.
    /// States are Int128, because a double could not hold the integers exactly.
    bool wide = false;
    bool readsStates = false; ///< What is read are states, whatever `part` says.
    /// Adds each value times kShrink, so that no sum of up to 2^64 of them overflows.
    bool shrinks = false;
    /// Of Moments: they are about the mean and not about 0, and the NaN of core/missing.hpp is left out.
    bool centres = false;
    bool skipsMissing = false;

    static constexpr double kShrink = 0x1p-64;

    [[nodiscard]] std::size_t stateBytes() const {
        return combine == Combine::Moments ? sizeof(Moment) : wide ? sizeof(Int128) : sizeof(double);
    }

    /// The rule that merges this one's states. A NaN in a sum, from inf - inf, must stay.
    [[nodiscard]] FoldRule merging() const {
        return {.combine = combine,
                .skipNan = skipNan && combine != Combine::Add,
                .wide = wide,
                .readsStates = true};
    }

    template <class State>
    [[nodiscard]] H5PRISM_HOST_DEVICE State identity() const {
        if (combine == Combine::Add) return 0;
        if constexpr (std::is_same_v<State, double>) {
            if (skipNan) return __builtin_nan("");
            return combine == Combine::Min ? __builtin_inf() : -__builtin_inf();
        } else {
            return (combine == Combine::Min ? 1 : -1) * (State{1} << 64);
        }
    }

    /// What a value adds. `other` is the other part of a complex value, or the value again.
    [[nodiscard]] H5PRISM_HOST_DEVICE double term(double value, double other) const {
        if (skipNan && combine == Combine::Add && (value != value || other != other)) return 0;
        return counts ? 1 : value;
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE static Moment joined(Moment state, const Moment& next) {
        state.merge(next);
        return state;
    }
    template <class State>
    [[nodiscard]] H5PRISM_HOST_DEVICE State joined(State state, State next) const {
        if (combine == Combine::Add) return state + next;
        const bool better = combine == Combine::Min ? next < state : next > state;
        if constexpr (std::is_same_v<State, double>) {
            const double suspect = skipNan ? state : next;
            if (suspect != suspect) return next;
        }
        return better ? next : state;
    }
};

template <class T>
H5PRISM_HOST_DEVICE auto valueAt(const void* values, std::int64_t offset) {
    if constexpr (std::is_same_v<T, Bit>) return loadBit(values, offset);
    else return static_cast<const T*>(values)[offset];
}

/// What `value`, which is the one at `offset`, adds to a state.
template <class State, class T>
H5PRISM_HOST_DEVICE State termOf(const FoldRule& rule, T value, const void* values, std::int64_t offset) {
    if constexpr (std::is_floating_point_v<T> || kIsSmallFloat<T>) {
        const double exact =
            std::is_same_v<T, double> && rule.shrinks ? toDouble(value) * FoldRule::kShrink : toDouble(value);
        if (!rule.skipNan) return exact;
        return rule.term(exact, rule.pairs ? toDouble(valueAt<T>(values, offset ^ 1)) : exact);
    } else {
        return static_cast<State>(value);
    }
}

H5PRISM_HOST_DEVICE inline double nearestDouble(double value) { return value; }

/// Written out because GPUs do not all convert 128-bit integers.
H5PRISM_HOST_DEVICE inline double nearestDouble(Int128 value) {
    Int128 magnitude = value < 0 ? -value : value;
    double scale = value < 0 ? -1 : 1;
    // The lowest bit remembers what is shifted out, so that there is only one rounding.
    for (; (magnitude >> 64) != 0; scale *= 2) magnitude = magnitude >> 1 | (magnitude & 1);
    return static_cast<double>(static_cast<std::uint64_t>(magnitude)) * scale;
}

H5PRISM_HOST_DEVICE inline bool isFiniteMean(double mean) { return __builtin_fabs(mean) < __builtin_inf(); }

/// Shrinking would lose tiny values, so a mean from FoldRule::shrinks replaces only one that is not finite.
H5PRISM_HOST_DEVICE inline double mendedMean(double plain, double shrunk) {
    return isFiniteMean(plain) ? plain : shrunk / FoldRule::kShrink;
}

/// Turns a state into a result; false if it does not fit. `divisor` is 1 but for a mean.
template <class T, class State>
H5PRISM_HOST_DEVICE bool finishState(State state, double divisor, T& result) {
    if constexpr (std::is_integral_v<T>) {
        result = static_cast<T>(state);
        return static_cast<State>(result) == state;
    } else if constexpr (kIsSmallFloat<T>) {
        result = T::nearest(nearestDouble(state));
    } else if constexpr (std::is_floating_point_v<T>) {
        result = static_cast<T>(nearestDouble(state) / divisor);
    }
    return true;
}

} // namespace h5prism::ops
