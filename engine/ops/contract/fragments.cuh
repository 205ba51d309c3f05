#pragma once

// The sums that a group of 32 threads keeps in registers. Of each 16 x 8 fragment, the thread in
// `lane` holds the rows lane / 4 and 8 further on, and the columns 2 * (lane % 4) and the next.

#include "engine/ops/contract/kernel_parts.cuh"
#include "engine/ops/contract/tiled_kernel.hpp"

namespace h5prism::ops::contract {

/// An operand's tile in shared memory, from the group's first row or column on.
template <class T>
struct SharedOperand {
    const char* data;
    std::uint32_t positionBytes;
    std::uint32_t depthBytes;
    bool conjugate;

    __device__ T at(int position, int depth) const {
        return conjugateIf(conjugate, loadAligned<T>(data + position * positionBytes + depth * depthBytes));
    }
};

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900

/// With float64 tensor cores, which float32 uses too: they are as quick as its own units, read far
/// less shared memory, and round less.
template <class T, int Rows, int Columns>
class Fragments {
public:
    __device__ void add(const SharedOperand<T>& a, const SharedOperand<T>& b, int depth, int lane) {
        Factor left[Rows][2];
        Factor right[Columns];
#pragma unroll
        for (int i = 0; i < 2 * Rows; ++i)
            left[i / 2][i % 2] = widen(a.at(8 * i + lane / 4, depth + lane % 4));
#pragma unroll
        for (int j = 0; j < Columns; ++j) right[j] = widen(b.at(8 * j + lane / 4, depth + lane % 4));
#pragma unroll
        for (int i = 0; i < Rows; ++i) {
#pragma unroll
            for (int j = 0; j < Columns; ++j) addProduct(sums_[i][j], left[i][0], left[i][1], right[j]);
        }
    }

    __device__ T result(int row, int column, int element) const {
        const auto& sums = sums_[row][column];
        if constexpr (kSums == 1) {
            return static_cast<T>(sums[0][element]);
        } else if constexpr (kSums == 2) {
            return {sums[0][element], sums[1][element]};
        } else {
            return {static_cast<float>(sums[0][element] - sums[1][element]),
                    static_cast<float>(sums[2][element] - sums[0][element] - sums[1][element])};
        }
    }

private:
    // Complex64 takes Gauss's three products for four: what they cancel lies far below its precision.
    static constexpr int kSums = !kIsComplex<T> ? 1 : sizeof(T) == 8 ? 3 : 2;
    using Factor = std::conditional_t<kIsComplex<T>, Complex<double>, double>;

    __device__ static Factor widen(T value) {
        if constexpr (kIsComplex<T>) return {value.re, value.im};
        else return value;
    }

    __device__ static void multiply(double (&sum)[4], double upper, double lower, double right) {
#if __CUDA_ARCH__ == 800
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
#else
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
            "%3};"
#endif
            : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
            : "d"(upper), "d"(lower), "d"(right));
    }

    __device__ static void addProduct(double (&sums)[kSums][4], Factor upper, Factor lower, Factor right) {
        if constexpr (kSums == 1) {
            multiply(sums[0], upper, lower, right);
        } else if constexpr (kSums == 2) {
            multiply(sums[0], upper.re, lower.re, right.re);
            multiply(sums[1], upper.re, lower.re, right.im);
            multiply(sums[0], upper.im, lower.im, -right.im);
            multiply(sums[1], upper.im, lower.im, right.re);
        } else {
            multiply(sums[0], upper.re, lower.re, right.re);
            multiply(sums[1], upper.im, lower.im, right.im);
            multiply(sums[2], upper.re + upper.im, lower.re + lower.im, right.re + right.im);
        }
    }

    double sums_[Rows][Columns][kSums][4] = {};
};

#else

template <class T, int Rows, int Columns>
class Fragments {
public:
    __device__ void add(const SharedOperand<T>& a, const SharedOperand<T>& b, int depth, int lane) {
#pragma unroll 2
        for (int k = depth; k < depth + kFragmentDepth; ++k) {
            T left[2 * Rows];
#pragma unroll
            for (int i = 0; i < 2 * Rows; ++i) left[i] = a.at(8 * i + lane / 4, k);
#pragma unroll
            for (int j = 0; j < 2 * Columns; ++j) {
                const T right = b.at(8 * (j / 2) + 2 * (lane % 4) + j % 2, k);
#pragma unroll
                for (int i = 0; i < 2 * Rows; ++i)
                    multiplyAdd(sums_[i / 2][j / 2][2 * (i % 2) + j % 2], left[i], right);
            }
        }
        if constexpr (kSingle) {
            if (++adds_ % kAddsToARun == 0) endRun();
        }
    }

    __device__ T result(int row, int column, int element) const {
        if constexpr (kSingle) return earlier_[row][column][element] + sums_[row][column][element];
        else return sums_[row][column][element];
    }

private:
    // Added in one run, millions of float32 terms would be percents off.
    static constexpr bool kSingle = sizeof(T) == (kIsComplex<T> ? 8 : 4);
    static constexpr unsigned kAddsToARun = 256;

    __device__ void endRun() {
#pragma unroll
        for (int i = 0; i < Rows * Columns * 4; ++i) {
            T& sum = sums_[i / 4 / Columns][i / 4 % Columns][i % 4];
            earlier_[i / 4 / Columns][i / 4 % Columns][i % 4] += sum;
            sum = T{};
        }
    }

    T sums_[Rows][Columns][4] = {};
    T earlier_[Rows][Columns][4] = {};
    unsigned adds_ = 0;
};

#endif

} // namespace h5prism::ops::contract
