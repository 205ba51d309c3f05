#include "engine/hdf5/file/members.hpp"

#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFamilyTag = "NCSAfami";
constexpr std::string_view kMultiTag = "NCSAmult";
constexpr std::size_t kKindsOfContent = 6;

struct DriverNote {
    std::string tag;
    std::string content;
};

bool exists(const std::string& path) { return FileVersion::of(path) != FileVersion{}; }

std::shared_ptr<const ByteSource> openMember(const std::string& path) {
    try {
        return openLocalFile(path);
    } catch (const Error& error) {
        throw Error(Status::MissingSource, std::string("A member of the file is missing. ") + error.what());
    }
}

DriverNote readDriverNote(const std::string& path, const ByteSource& first, const Superblock& block) {
    constexpr std::size_t kMostBytes = 4096;
    if (!block.driverNote) return {};
    std::string bytes = first.textAt(*block.driverNote, kMostBytes);
    if (!block.hasExtension)
        return bytes.size() < 16 ? DriverNote{} : DriverNote{bytes.substr(8, 8), bytes.substr(16)};
    // A multi file keeps object headers, this one too, in a member that only its usual name leads to.
    if (bytes.empty() && path.ends_with("-s.h5")) {
        constexpr std::uint64_t kHeadersStart = (UINT64_MAX - 1) / kKindsOfContent * (kKindsOfContent - 1);
        if (const std::string headers = path.substr(0, path.size() - 4) + "o.h5"; exists(headers))
            bytes = openMember(headers)->textAt(*block.driverNote - kHeadersStart, kMostBytes);
    }
    // The message is its version, the tag, and the content after its length.
    for (const std::string_view tag : {kFamilyTag, kMultiTag}) {
        const std::size_t at = bytes.find('\0' + std::string(tag));
        if (at != std::string::npos && at + 11 <= bytes.size())
            return {std::string(tag), bytes.substr(at + 11, numberAt(bytes, at + 9, 2))};
    }
    return {};
}

std::string cutShort(const std::string& member, std::uint64_t size) {
    return fmt::format("its member {} is cut short: it has {} bytes, and should have {}", member,
                       FileVersion::of(member).size, size);
}

} // namespace

std::shared_ptr<const Members> Members::of(const std::string& path, const ByteSource& first,
                                           const Superblock& block) {
    const DriverNote note = readDriverNote(path, first, block);
    const std::uint64_t size = first.end();
    const bool holdsAll = block.hasSwmrWriter || block.fileSize.value_or(0) <= size;
    if (note.tag != kFamilyTag && note.tag != kMultiTag && holdsAll) return nullptr;

    const auto members = std::make_shared<Members>();
    if (note.tag == kMultiTag) {
        members->layout_ = Layout::FilePerKind;
        members->listByKind(path, note.content);
    } else if (note.tag == kFamilyTag) {
        const std::uint64_t memberBytes =
            holdsAll ? size : std::max<std::uint64_t>(numberAt(note.content, 0), 1);
        const std::string problem = members->listFamily(path, memberBytes, *block.fileSize);
        if (!problem.empty()) {
            throw Error(problem.ends_with("missing") ? Status::MissingSource : Status::Damaged,
                        path + " starts a family of files, and " + problem);
        }
    } else {
        // Families from before HDF5 1.8 have no note. A file that was cut short may have a numbered
        // neighbour too, but that one has a superblock of its own.
        if (!members->listFamily(path, size, *block.fileSize).empty() ||
            findSuperblock(*openMember(members->members_.at(1).path)))
            return nullptr;
    }
    return members;
}

std::string Members::listFamily(const std::string& path, std::uint64_t memberBytes, std::uint64_t fileBytes) {
    members_ = {{path, 0, std::min(memberBytes, fileBytes)}};
    if (FileVersion::of(path).size < end()) return cutShort(path, end());
    if (end() == fileBytes) return {};
    std::string problem = "its name has no 0 to count on from, so the other members are missing";
    std::size_t mostFound = 0;
    // The number may be any run of zeros in the name, or the end of one.
    const std::size_t nameStart = path.rfind('/') + 1;
    for (std::size_t numberEnd = path.size(); numberEnd > nameStart; --numberEnd) {
        for (std::size_t width = 1; width <= numberEnd && path[numberEnd - width] == '0'; ++width) {
            members_.resize(1);
            std::string lack;
            while (lack.empty() && end() < fileBytes) {
                Member next{fmt::format("{}{:0{}}{}", path.substr(0, numberEnd - width), members_.size(),
                                        width, path.substr(numberEnd)),
                            end(), std::min(memberBytes, fileBytes - end())};
                const FileVersion found = FileVersion::of(next.path);
                if (found == FileVersion{}) lack = "its member " + next.path + " is missing";
                else if (found.size < next.size) lack = cutShort(next.path, next.size);
                else members_.push_back(std::move(next));
            }
            if (lack.empty()) return {};
            if (members_.size() > mostFound) std::tie(mostFound, problem) = std::pair(members_.size(), lack);
        }
    }
    return problem;
}

/// The note has the member of each kind of content, then each member's start and size, then its name with
/// "%s" for the part that all share.
void Members::listByKind(const std::string& path, std::string_view note) {
    std::set<std::uint64_t> used;
    for (std::size_t kind = 0; kind < kKindsOfContent; ++kind) {
        const std::uint64_t member = numberAt(note, kind, 1);
        used.insert(member != 0 ? member : kind + 1);
    }
    const std::string firstName = fs::path(path).filename();
    std::string shared = firstName;
    std::size_t nameAt = 8 + 16 * used.size();
    for (std::size_t index = 0; index < used.size(); ++index) {
        const std::size_t nameEnd = note.find('\0', nameAt);
        if (nameEnd == std::string_view::npos)
            throw Error(Status::Damaged, "The list of members in " + path + " is damaged");
        // Members are looked for beside the first only, so that a file cannot name any other on the machine.
        std::string name = fs::path(note.substr(nameAt, nameEnd - nameAt)).filename();
        nameAt += (nameEnd - nameAt) / 8 * 8 + 8;
        const std::size_t mark = name.find("%s");
        if (mark != std::string::npos) {
            if (index == 0 && name.size() - 2 <= firstName.size())
                shared = firstName.substr(mark, firstName.size() - (name.size() - 2));
            name.replace(mark, 2, shared);
        }
        members_.push_back({index == 0 ? path : fs::path(path).replace_filename(name).string(),
                            numberAt(note, 8 + 16 * index), numberAt(note, 16 + 16 * index)});
    }
    std::ranges::stable_sort(members_, {}, &Member::start);
}

FileVersion Members::version() const {
    FileVersion all = FileVersion::of(members_.front().path);
    for (const Member& member : std::span(members_).subspan(1)) {
        const FileVersion one = FileVersion::of(member.path);
        all.size += one.size;
        all.modified = std::max(all.modified, one.modified);
        all.changed = std::max(all.changed, one.changed);
    }
    return all;
}

const Members::Member* Members::memberAt(std::uint64_t offset) const {
    const auto next = std::ranges::upper_bound(members_, offset, {}, &Member::start);
    return next != members_.begin() && offset - next[-1].start < next[-1].size ? &next[-1] : nullptr;
}

void Members::read(std::span<ByteRange> ranges, const Deadline& deadline) const {
    // Ranges that follow one another in one member are read as one batch.
    const Member* current = nullptr;
    std::vector<ByteRange> batch;
    std::uint64_t lacking = 0;
    const auto readBatch = [&] {
        if (batch.empty()) return;
        openMember(current->path)->read(batch, deadline);
        for (const ByteRange& range : batch) lacking -= range.to.size();
        if (lacking != 0) {
            throw Error(Status::Damaged,
                        members_.front().path + " is damaged: " + cutShort(current->path, current->size));
        }
        batch.clear();
    };
    for (ByteRange& range : ranges) {
        std::size_t done = 0;
        while (done < range.to.size()) {
            const Member* const member = memberAt(range.offset + done);
            if (member == nullptr) break;
            if (member != current) readBatch();
            current = member;
            const std::uint64_t within = range.offset + done - member->start;
            const std::size_t size = std::min(range.to.size() - done, member->size - within);
            batch.push_back({within, range.to.subspan(done, size)});
            lacking += size;
            done += size;
        }
        range.to = range.to.first(done);
    }
    readBatch();
}

std::string firstMember(const std::string& given) {
    if (isUrl(given)) return given;
    std::string path = given.empty() ? given : fs::absolute(given).string();
    if (path.empty() || exists(path)) return path;
    std::vector<std::string> names{path + "-m.h5", path + "-s.h5"};
    const std::size_t mark = path.rfind('%');
    const std::size_t letter = path.find_first_not_of("0123456789", mark + 1);
    if (mark != std::string::npos && letter - mark <= 3 && path[letter] == 'd') {
        const auto width = std::max<std::size_t>(std::strtoul(&path[mark + 1], nullptr, 10), 1);
        names.push_back(path.substr(0, mark) + std::string(width, '0') + path.substr(letter + 1));
    }
    const auto found = std::ranges::find_if(names, exists);
    return found != names.end() ? *found : path;
}

std::shared_ptr<const ByteSource> openByteSource(const std::string& path) {
    if (std::shared_ptr<const ByteSource> draft = openShownDraft(path)) return draft;
    const std::shared_ptr<const ByteSource> first = openLocalFile(path);
    const std::optional<Superblock> block = findSuperblock(*first);
    const std::shared_ptr<const ByteSource> members = block ? Members::of(path, *first, *block) : nullptr;
    return members ? members : first;
}

} // namespace h5prism::hdf5
