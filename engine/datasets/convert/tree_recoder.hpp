#pragma once

#include "engine/datasets/convert/retyping.hpp"
#include "engine/datasets/task_batch.hpp"

namespace h5prism::datasets {

/// Applies the user's options to each dataset of a copy. The options and the job must outlive it.
class TreeRecoder final : public hdf5::Recoder {
public:
    /// `format` and `file` are the destination's. Throws if that format cannot hold what the options ask for.
    TreeRecoder(const hdf5::Object& top, const ConvertOptions& options, hdf5::FileFormat format,
                const std::string& file, const Job& job);

    [[nodiscard]] std::optional<hdf5::Recoding> plan(const hdf5::Located& source) override;
    void fill(std::unique_ptr<hdf5::DatasetWriter> copy, DatasetConversion& row) override;
    void finish() override { tasks_.finish(); }

    [[nodiscard]] std::vector<std::string> notes() const;

private:
    /// Gives the layout the chunks and filters that the options ask for. False if those are the source's own.
    bool repack(const hdf5::Located& source, hdf5::DatasetLayout& layout);

    const ConvertOptions& options_;
    hdf5::FileFormat format_;
    /// The address of the source, if that is a dataset. Then all options are meant for it.
    std::optional<std::uint64_t> loneDataset_;
    Retyper retyper_;
    TaskBatch tasks_;
    std::optional<ConversionPlan> planned_;
    bool usedChunks_ = false;
    std::vector<std::string> gzipInstead_;
    std::vector<std::string> undecodable_;
};

} // namespace h5prism::datasets
