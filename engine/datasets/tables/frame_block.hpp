#pragma once

#include "engine/core/calendar.hpp"
#include "engine/datasets/tables/records.hpp"
#include "engine/hdf5/conventions/pandas.hpp"
#include "engine/stream/tile_reader.hpp"

#include <mutex>

namespace h5prism::datasets {

/// Some neighbouring columns of a block of a pandas table, as they are to be shown.
class FrameBlock {
public:
    enum class Form : std::uint8_t { Shown, Stored, Codes };
    /// The objects that own the text that `read` points to.
    using Storage = std::vector<std::shared_ptr<const void>>;

    FrameBlock(hdf5::PandasBlock block, std::uint64_t rows, const Range& items, Form form);

    /// Writes each row's values side by side, and the rows `rowBytes` apart.
    void read(const Range& rows, std::byte* to, std::int64_t rowBytes, Storage& storage,
              const Job& job) const;
    [[nodiscard]] Cell cell(const hdf5::ValueText& text, const std::byte* value) const;

    /// The type of each value that `read` writes, and the value that stands for a missing one.
    TypeNode type;
    MissingMark mark;
    /// The stored numbers, or for text their bytes.
    stream::Array stored;
    /// The values are the stored numbers, and none is missing.
    bool isPlain = false;

private:
    struct Labels {
        std::vector<std::uint64_t> values;
        Storage storage;
    };

    [[nodiscard]] ConstTensor view(stream::TileReader& reader, const Range& rows) const;
    void describeNumbers();
    void describeLabels();
    [[nodiscard]] const Labels& labels(const Job& job) const;
    void readTexts(const Range& rows, std::uint64_t* addresses, Storage& storage, const Job& job) const;
    void readPickled(const Range& rows, std::uint64_t* addresses, Storage& storage) const;
    void readCoded(const Range& rows, std::uint64_t* values, const Job& job) const;

    hdf5::PandasBlock block_;
    std::uint64_t rows_;
    Range items_;
    Form form_;
    std::optional<TimeUnits> time_;
    /// For durations, the number of nanoseconds in their unit. Otherwise it is 0.
    std::int64_t durationUnit_ = 0;
    /// The labels, if the values are codes. They are read when they are first needed.
    std::shared_ptr<const FrameBlock> labelBlock_;
    mutable std::mutex mutex_;
    mutable std::optional<Labels> labels_;
    /// The block holds its unpickled text, so that it is read only once even if the cache has no room for it.
    mutable std::shared_ptr<const hdf5::PickledTexts> pickled_;
};

} // namespace h5prism::datasets
