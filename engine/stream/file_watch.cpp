#include "engine/stream/file_watch.hpp"

#include "engine/hdf5/storage/sources.hpp"

namespace h5prism::stream {

FileWatch::FileWatch(const hdf5::Located& values, const Selection& selection)
    : open_{values.dataset.file}, sources_(hdf5::requireSources(values, selection)) {}

FileWatch& FileWatch::add(const FileWatch& other) {
    open_.insert(open_.end(), other.open_.begin(), other.open_.end());
    sources_.insert(sources_.end(), other.sources_.begin(), other.sources_.end());
    return *this;
}

void FileWatch::requireUnchanged() const {
    for (const auto& file : open_) file->requireUnchanged();
    for (const hdf5::SourceFile& source : sources_) source.requireUnchanged();
}

} // namespace h5prism::stream
