#pragma once

#include "engine/datasets/views/pictures.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstring>

namespace h5prism::test {

class Views : public testing::Test {
protected:
    /// All of a dataset in a new file.
    template <class T>
    Cut write(const Extents& extents, const std::vector<T>& values, hid_t creation = H5P_DEFAULT) {
        const std::string file = folder_ / std::to_string(files_++);
        writeDataset(createFile(file), "/x", extents, values, creation);
        return {{file, "/x"}, selectAll(extents)};
    }

    /// Overwrites the chunk that starts there, in a dataset that has checksums.
    static void damageChunk(const Cut& cut, const std::array<hsize_t, 3>& start) {
        const Id dataset =
            H5Dopen2(Id(H5Fopen(cut.source.file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), "/x", H5P_DEFAULT);
        ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, start.data(), 68, std::string(68, 'x').data()));
    }

    static Picture pictureOf(const Cut& cut, Extents pixels, bool envelope = false) {
        return datasets::takePictures({{cut, cut.bounds(), std::move(pixels), envelope}}).pictures.at(0);
    }

    template <class T = double>
    static std::vector<T> valuesOf(const Picture& picture) {
        EXPECT_EQ(picture.dtype, kDTypeOf<T>);
        std::vector<T> values(picture.values.size() / sizeof(T));
        std::memcpy(values.data(), picture.values.data(), picture.values.size());
        return values;
    }

    /// One cut for each axis, which it folds.
    static std::vector<Cut> eachAxis(const Cut& cut, ReduceOp op = ReduceOp::Sum) {
        std::vector<Cut> cuts(cut.selection.size(), cut);
        for (std::size_t axis = 0; axis < cuts.size(); ++axis) cuts[axis].folds = {{axis, op}};
        return cuts;
    }

    /// Exact pictures with their totals.
    static Pictures sumsOf(const std::vector<Cut>& cuts, const Job& job = {}) {
        std::vector<PictureQuery> queries;
        queries.reserve(cuts.size());
        for (const Cut& cut : cuts) queries.push_back({cut, cut.bounds(), cut.bounds().extents, false, true});
        return datasets::takePictures(queries, {}, job);
    }

    TempFolder folder_;

private:
    int files_ = 0;
};

} // namespace h5prism::test
