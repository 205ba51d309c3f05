#pragma once

// A draft is a file as it would be with some edits, which have not touched it. libhdf5 makes the edits, and
// what it writes is kept in layers: scratch files that each hold the bytes of one step. All that reads the
// file then reads its draft, so every view and job sees the pending edits.

#include "engine/core/records/shown_draft.hpp"
#include "engine/hdf5/file/byte_source.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace h5prism::hdf5 {

class Draft final : public ByteSource {
public:
    /// With no `layer`, a draft without changes. Throws FileChanged if the layer was made from another
    /// version of the file, and FileIo.
    Draft(const std::string& path, const std::string& layer);

    void read(std::span<ByteRange> ranges, const Deadline& deadline) const override;
    /// It differs from the file's own version, and from that of every other draft.
    [[nodiscard]] FileVersion version() const override;

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const FileVersion& baseVersion() const { return baseVersion_; }
    /// The newest layer; empty if there is none.
    [[nodiscard]] std::string layer() const { return layers_.empty() ? std::string() : layers_.back(); }
    /// The file's own bytes count only up to here, because the draft was once cut to that size.
    [[nodiscard]] std::uint64_t baseEnd() const { return baseEnd_; }
    /// The runs of bytes that were written, in rising order, each as its offset and size.
    [[nodiscard]] std::vector<std::pair<std::uint64_t, std::uint64_t>> changedRuns() const;

    // The following write a new layer. They may be called from any thread.

    /// `readablePath` opens the empty file that will get the layer's bytes.
    void beginLayer(const std::string& readablePath);
    /// Returns where in the layer that many bytes are to be put.
    [[nodiscard]] std::uint64_t reserve(std::uint64_t size);
    /// Says that the bytes at `offset` of the draft now lie at `position` of the layer.
    void patch(std::uint64_t offset, std::uint64_t size, std::uint64_t position);
    void resize(std::uint64_t size);
    /// The bytes that must end the layer, so that it can be opened again at `finalPath`.
    [[nodiscard]] std::string indexFor(const std::string& finalPath) const;

private:
    /// A run of bytes that lies in a layer.
    struct Patch {
        std::uint64_t offset;
        std::uint64_t size;
        std::uint64_t layer;
        std::uint64_t position;
    };

    void load(const std::string& layer);
    /// Removes the patches between two offsets, and shortens those that reach in.
    void clear(std::uint64_t first, std::uint64_t end);
    void overlay(const ByteRange& range) const;

    std::string path_;
    std::shared_ptr<const ByteSource> base_;
    FileVersion baseVersion_;
    std::uint64_t size_;
    std::uint64_t baseEnd_;
    std::vector<std::string> layers_;
    std::map<std::uint64_t, Patch> patches_; // By their offset.
    std::uint64_t reserved_ = 0;
    mutable std::mutex mutex_;
};

/// From now on, files of those versions are read as their drafts, and all others as they are.
void showDrafts(std::vector<ShownDraft> drafts);
/// The newest layer of the draft that stands for the file; empty if there is none.
[[nodiscard]] std::string shownLayer(const std::string& path);
/// The file's draft if one is shown, and otherwise null.
[[nodiscard]] std::shared_ptr<const Draft> openShownDraft(const std::string& path);
/// The newest layer of `bytes`; empty if they are null or no draft.
[[nodiscard]] std::string layerOf(const ByteSource* bytes);

} // namespace h5prism::hdf5
