#include "engine/datasets/tables/spill.hpp"

#include "engine/core/error.hpp"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <filesystem>

namespace h5prism::datasets {

void Spill::append(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        if (held_ == memory_.size()) flush();
        const std::size_t count = std::min(bytes.size(), memory_.size() - held_);
        std::memcpy(memory_.data() + held_, bytes.data(), count);
        held_ += count;
        bytes = bytes.subspan(count);
    }
}

void Spill::flush() {
    std::error_code noFolder;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(noFolder);
    const std::string failure =
        "The rows do not fit in memory, and cannot be written to the temporary folder";
    if (noFolder) throw Error(Status::WriteFailed, failure + ": " + noFolder.message());
    if (!file_) {
        std::string name = folder / "h5prism-rows-XXXXXX";
        file_ = FileDescriptor(mkostemp(name.data(), O_CLOEXEC));
        if (file_) unlink(name.c_str());
    }
    for (std::uint64_t done = 0; done < held_;) {
        const ssize_t count = file_ ? write(file_.get(), memory_.data() + done, held_ - done) : -1;
        if (count < 0) throw systemError(Status::WriteFailed, failure + ' ' + folder.string());
        done += count;
    }
    written_ += std::exchange(held_, 0);
}

void Spill::read(std::uint64_t offset, std::span<std::byte> into) const {
    while (!into.empty() && offset < written_) {
        const ssize_t count = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
        if (count <= 0) throw systemError(Status::ReadFailed, "Cannot read a temporary file");
        offset += count;
        into = into.subspan(count);
    }
    if (!into.empty()) std::memcpy(into.data(), memory_.data() + (offset - written_), into.size());
}

RowList::RowList(std::uint64_t tableRows, std::uint64_t memoryBytes)
    : width_(tableRows <= UINT32_MAX ? 4 : 8), bytes_(std::min(tableRows, memoryBytes / width_) * width_) {}

void RowList::append(std::span<const std::uint64_t> rows) {
    if (width_ == 8) return bytes_.append(std::as_bytes(rows));
    const std::vector<std::uint32_t> narrow(rows.begin(), rows.end());
    bytes_.append(std::as_bytes(std::span(narrow)));
}

std::vector<std::uint64_t> RowList::read(std::uint64_t first, std::uint64_t count) const {
    const auto fill = [&](auto rows) {
        bytes_.read(first * width_, std::as_writable_bytes(std::span(rows)));
        return rows;
    };
    if (width_ == 8) return fill(std::vector<std::uint64_t>(count));
    const std::vector<std::uint32_t> narrow = fill(std::vector<std::uint32_t>(count));
    return {narrow.begin(), narrow.end()};
}

} // namespace h5prism::datasets
