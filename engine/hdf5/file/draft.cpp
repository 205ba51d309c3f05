#include "engine/hdf5/file/draft.hpp"

#include "engine/core/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

namespace h5prism::hdf5 {
namespace {

/// A layer holds its bytes, then the patches of the whole draft, then the paths of all layers, then this.
/// Only the build that wrote a layer reads it.
struct Footer {
    FileVersion base;
    std::uint64_t size;
    std::uint64_t baseEnd;
    std::uint64_t patches;
    std::uint64_t pathBytes;
};

std::mutex shownMutex;
std::vector<ShownDraft> shown;

template <class Record>
void append(std::string& bytes, const Record& record) {
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

Error lostLayer(const std::string& path, const std::string& layer) {
    return {Status::FileIo, fmt::format("The pending edits of {} are lost: {} is cut short", path, layer)};
}

} // namespace

Draft::Draft(const std::string& path, const std::string& layer)
    : path_(path),
      base_(openLocalFile(path)),
      baseVersion_(base_->version()),
      size_(baseVersion_.size),
      baseEnd_(size_) {
    if (!layer.empty()) load(layer);
}

void Draft::load(const std::string& layer) {
    const std::shared_ptr<const ByteSource> file = openLocalFile(layer);
    std::uint64_t end = file->end();
    const auto takeLast = [&](std::uint64_t count, std::uint64_t itemBytes) {
        if (count > end / itemBytes) throw lostLayer(path_, layer);
        end -= count * itemBytes;
        return file->textAt(end, count * itemBytes);
    };
    Footer footer{};
    std::ranges::copy(takeLast(1, sizeof footer), reinterpret_cast<char*>(&footer));
    if (footer.base != baseVersion_)
        throw Error(Status::FileChanged, "Another program changed '" + path_ + "' after it was edited here");
    size_ = footer.size;
    baseEnd_ = footer.baseEnd;
    std::istringstream paths(takeLast(footer.pathBytes, 1));
    for (std::string each; std::getline(paths, each, '\0');) layers_.push_back(each);
    const std::string patches = takeLast(footer.patches, sizeof(Patch));
    for (std::size_t at = 0; at < patches.size(); at += sizeof(Patch)) {
        Patch next{};
        std::memcpy(&next, &patches[at], sizeof next);
        patches_.emplace_hint(patches_.end(), next.offset, next);
    }
}

std::string Draft::indexFor(const std::string& finalPath) const {
    const std::scoped_lock lock(mutex_);
    std::string index;
    for (const auto& each : patches_) append(index, each.second);
    const std::size_t patchBytes = index.size();
    for (const std::string& each : layers_) index += (&each == &layers_.back() ? finalPath : each) + '\0';
    append(index, Footer{baseVersion_, size_, baseEnd_, patches_.size(), index.size() - patchBytes});
    return index;
}

void Draft::read(std::span<ByteRange> ranges, const Deadline& deadline) const {
    const auto below = [](const ByteRange& range, std::uint64_t end) {
        return range.to.first(std::min<std::uint64_t>(range.to.size(), end - std::min(end, range.offset)));
    };
    std::vector<ByteRange> inBase;
    inBase.reserve(ranges.size());
    {
        const std::scoped_lock lock(mutex_);
        for (ByteRange& range : ranges) {
            range.to = below(range, size_);
            inBase.push_back({range.offset, below(range, baseEnd_)});
        }
    }
    base_->read(inBase, deadline);
    for (std::size_t index = 0; index < ranges.size(); ++index) {
        std::ranges::fill(ranges[index].to.subspan(inBase[index].to.size()), std::byte{});
        overlay(ranges[index]);
    }
}

// A draft may have thousands of layers, so none is kept open.
void Draft::overlay(const ByteRange& range) const {
    const std::uint64_t end = range.offset + range.to.size();
    std::map<std::uint64_t, std::vector<ByteRange>> byLayer;
    {
        const std::scoped_lock lock(mutex_);
        auto next = patches_.upper_bound(range.offset);
        if (next != patches_.begin()) --next;
        for (; next != patches_.end() && next->first < end; ++next) {
            const Patch& found = next->second;
            const std::uint64_t first = std::max(found.offset, range.offset);
            const std::uint64_t last = std::min(found.offset + found.size, end);
            if (first >= last) continue;
            byLayer[found.layer].push_back({found.position + first - found.offset,
                                            range.to.subspan(first - range.offset, last - first)});
        }
    }
    for (const auto& [number, pieces] : byLayer) {
        const std::shared_ptr<const ByteSource> file = openLocalFile(layers_.at(number));
        for (const ByteRange& piece : pieces) {
            if (file->readAt(piece.offset, piece.to) != piece.to.size())
                throw lostLayer(path_, layers_[number]);
        }
    }
}

FileVersion Draft::version() const {
    FileVersion version = base_->version();
    const std::scoped_lock lock(mutex_);
    version.size = size_;
    // No two layers have the same path.
    version.changed += 1 + static_cast<std::int64_t>(std::hash<std::string>{}(layer()) >> 4);
    return version;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> Draft::changedRuns() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> runs;
    for (const auto& [offset, found] : patches_) {
        if (!runs.empty() && runs.back().first + runs.back().second == offset)
            runs.back().second += found.size;
        else runs.emplace_back(offset, found.size);
    }
    return runs;
}

void Draft::beginLayer(const std::string& readablePath) {
    const std::scoped_lock lock(mutex_);
    layers_.push_back(readablePath);
    reserved_ = 0;
}

std::uint64_t Draft::reserve(std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(reserved_, reserved_ + size);
}

void Draft::patch(std::uint64_t offset, std::uint64_t size, std::uint64_t position) {
    if (size == 0) return;
    const std::scoped_lock lock(mutex_);
    clear(offset, offset + size);
    size_ = std::max(size_, offset + size);
    const Patch added{offset, size, layers_.size() - 1, position};
    // Chunks that are written one after another need only one patch.
    if (const auto next = patches_.lower_bound(offset); next != patches_.begin()) {
        Patch& before = std::prev(next)->second;
        if (before.offset + before.size == offset && before.layer == added.layer &&
            before.position + before.size == position) {
            before.size += size;
            return;
        }
    }
    patches_.emplace(offset, added);
}

void Draft::resize(std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    clear(size, std::max(size, size_));
    size_ = size;
    baseEnd_ = std::min(baseEnd_, size);
}

void Draft::clear(std::uint64_t first, std::uint64_t end) {
    for (const std::uint64_t cut : {first, end}) {
        const auto next = patches_.lower_bound(cut);
        if (next == patches_.begin()) continue;
        Patch& before = std::prev(next)->second;
        const std::uint64_t kept = cut - before.offset;
        if (before.size <= kept) continue;
        patches_.emplace(cut, Patch{cut, before.size - kept, before.layer, before.position + kept});
        before.size = kept;
    }
    patches_.erase(patches_.lower_bound(first), patches_.lower_bound(end));
}

void showDrafts(std::vector<ShownDraft> drafts) {
    const std::scoped_lock lock(shownMutex);
    shown = std::move(drafts);
}

std::string shownLayer(const std::string& path) {
    std::unique_lock lock(shownMutex);
    const std::vector<ShownDraft> drafts = shown;
    lock.unlock(); // A network disk may take long to tell a version.
    if (drafts.empty()) return {};
    const auto found = std::ranges::find(drafts, FileVersion::of(path), &ShownDraft::base);
    return found == drafts.end() ? std::string() : found->layer;
}

std::shared_ptr<const Draft> openShownDraft(const std::string& path) {
    const std::string layer = shownLayer(path);
    return layer.empty() ? nullptr : std::make_shared<Draft>(path, layer);
}

std::string layerOf(const ByteSource* bytes) {
    const auto* const draft = dynamic_cast<const Draft*>(bytes);
    return draft != nullptr ? draft->layer() : std::string();
}

} // namespace h5prism::hdf5
