#include "engine/hdf5/sources.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/compat.hpp"
#include "engine/hdf5/limits.hpp"
#include "engine/hdf5/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <unistd.h>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

struct Mapping {
    std::string file;
    std::string path;
    Handle region; ///< In the virtual dataset.
};

/// In a source's name, "%b" stands for a block's number and "%%" for '%'.
std::string expand(std::string name, std::uint64_t block) {
    for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 1)) {
        if (name.compare(at, 2, "%b") == 0) name.replace(at, 2, std::to_string(block));
        else name.erase(at, 1);
    }
    return name;
}

/// A pattern stands for as many sources as there are, so none of them can be missing.
bool isPattern(const Mapping& mapping) {
    return expand(mapping.file, 0) != expand(mapping.file, 1) ||
           expand(mapping.path, 0) != expand(mapping.path, 1);
}

Mapping mappingAt(hid_t creation, std::size_t index) {
    const auto text = [&](auto get) {
        return fetchText([&](char* name, std::size_t size) { return get(creation, index, name, size); });
    };
    return {text(H5Pget_virtual_filename), text(H5Pget_virtual_dsetname),
            own(H5Pget_virtual_vspace(creation, index))};
}

std::size_t countMappings(hid_t creation) {
    std::size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) check(H5Pget_virtual_count(creation, &count));
    return count;
}

Located openSource(const Located& located, const Mapping& mapping, std::uint64_t block) {
    const std::string name = expand(mapping.file, block);
    const std::string path = expand(mapping.path, block);
    const std::shared_ptr<const File>& file = located.dataset.file;
    const Object root = openRoot(name == "." ? file : File::open(findBeside(*file, name, "HDF5_VDS_PREFIX")));
    return locate({root.file->path(), path, true, located.source.allowExternal}, {openPath(root, path)});
}

/// Whether `range` takes one of the indices in the blocks of a regular hyperslab's axis.
bool meets(const Range& range, hsize_t start, hsize_t stride, hsize_t count, hsize_t block) {
    const Int128 step = std::abs(range.step);
    const Int128 lowest = std::min(range.start, range.at(range.count - 1));
    const Int128 highest = lowest + step * (range.count - 1);
    if (count == 1) stride = block;
    for (Int128 index = lowest; index <= highest && block != 0;) {
        Int128 number = index < start ? 0 : (index - start) / stride;
        if (index >= start && index - start - number * stride >= block) ++number;
        if (number >= count) return false;
        const Int128 next = start + number * stride;
        if (next <= index) return true;
        index += (next - index + step - 1) / step * step;
        Gate::step();
    }
    return false;
}

bool meets(const Located& located, const Selection& selection, hid_t region) {
    const std::size_t rank = located.space.extents.size();
    const H5S_sel_type kind = check(H5Sget_select_type(region));
    if (kind != H5S_SEL_HYPERSLABS) return kind != H5S_SEL_NONE;
    std::array<hsize_t, H5S_MAX_RANK> start{}, stride{}, count{}, block{};
    if (check(H5Sis_regular_hyperslab(region)) > 0) {
        check(H5Sget_regular_hyperslab(region, start.data(), stride.data(), count.data(), block.data()));
        for (std::size_t axis = 0; axis < rank; ++axis) {
            if (!meets(selection[axis], start[axis], stride[axis], count[axis], block[axis])) return false;
        }
        return true;
    }
    const Handle both = selectInFile(located, selection);
    check(H5Smodify_select(both.get(), H5S_SELECT_AND, region));
    return check(H5Sget_select_npoints(both.get())) > 0;
}

/// The part of its source that a mapping takes, as a box around it.
Selection takenFrom(const Located& source, hid_t creation, std::size_t index) {
    Selection selection = selectAll(source.extents);
    const Handle space(H5Pget_virtual_srcspace(creation, index));
    const std::size_t rank = source.space.extents.size();
    std::array<hsize_t, H5S_MAX_RANK> first{}, last{};
    if (H5Sget_select_type(space.get()) == H5S_SEL_HYPERSLABS &&
        H5Sget_simple_extent_ndims(space.get()) == static_cast<int>(rank) &&
        H5Sget_select_bounds(space.get(), first.data(), last.data()) >= 0) {
        for (std::size_t axis = 0; axis < rank; ++axis) {
            if (last[axis] < source.extents[axis])
                selection[axis] = {first[axis], last[axis] - first[axis] + 1};
        }
    }
    return selection;
}

std::string rawFileName(hid_t creation, unsigned index) {
    std::array<char, 4097> name{};
    check(H5Pget_external(creation, index, name.size() - 1, name.data(), nullptr, nullptr));
    return name.data();
}

/// For the source of a virtual dataset, libhdf5 takes a prefix only from the environment.
void requireReachable(const Located& source, const std::string& besideFile, const std::string& name) {
    const char* const prefix = std::getenv("HDF5_EXTFILE_PREFIX");
    if (prefix != nullptr ? std::string_view(prefix) == "${ORIGIN}"
                          : FileVersion::of(name) == FileVersion::of(besideFile))
        return;
    throw Error(Status::NotSupported, fmt::format("libhdf5 would not look beside {} for its raw data {}; "
                                                  "start the program with HDF5_EXTFILE_PREFIX='${{ORIGIN}}'",
                                                  source.name(), name));
}

std::vector<DataSource> listRawFiles(const Located& located, hid_t creation) {
    std::vector<DataSource> sources;
    const fs::path folder = fs::path(located.dataset.file->path()).parent_path();
    for (int index = 0, count = check(H5Pget_external_count(creation)); index < count; ++index) {
        DataSource& source = sources.emplace_back(DataSource{folder / rawFileName(creation, index)});
        std::error_code error;
        const fs::path way =
            fs::weakly_canonical(source.file, error).lexically_relative(fs::weakly_canonical(folder));
        source.outside = way.empty() || *way.begin() == "..";
        if (source.outside && !located.source.allowExternal) continue;
        if (access(source.file.c_str(), R_OK) != 0)
            source.problem = systemError(Status::FileIo, source.file).what();
        else if (!fs::is_regular_file(source.file, error))
            source.problem = source.file + " is not a regular file";
    }
    return sources;
}

class SourceCheck {
public:
    std::vector<SourceFile> files;

    /// With `gaps`, a missing source is added to them instead of being thrown.
    void run(const Located& located, const Selection& selection, int depth,
             std::vector<Gap>* gaps = nullptr) {
        if (std::ranges::count(selection, 0U, &Range::count) != 0) return;
        const Handle creation = creationOf(located.dataset);
        checkRawFiles(located, creation.get(), depth > 0);
        for (std::size_t index = 0;; ++index) {
            const Gate gate = located.dataset.enter();
            if (index == countMappings(creation.get())) return;
            Mapping mapping = mappingAt(creation.get(), index);
            if (!meets(located, selection, mapping.region.get())) continue;
            if (depth == kMaxVirtualDepth) {
                throw Error(
                    Status::LimitExceeded,
                    fmt::format("The virtual dataset {} is its own source, or one of a chain of more than {}",
                                located.name(), kMaxVirtualDepth));
            }
            try {
                for (std::uint64_t block = 0; const auto source = findSource(located, mapping, block);
                     ++block) {
                    checkSource(*source, takenFrom(*source, creation.get(), index), depth + 1);
                }
            } catch (const Error& error) {
                if (gaps == nullptr || error.status() != Status::MissingSource) throw;
                gaps->push_back({error.what(), std::move(mapping.region)});
            }
        }
    }

private:
    /// Empty past the mapping's last source.
    static std::optional<Located> findSource(const Located& located, const Mapping& mapping,
                                             std::uint64_t block) {
        if (block > 0 && !isPattern(mapping)) return std::nullopt;
        try {
            return openSource(located, mapping, block);
        } catch (const Error& error) {
            if (isPattern(mapping)) return std::nullopt;
            throw Error(Status::MissingSource,
                        fmt::format("The virtual dataset {} is missing its source {}::{}: {}", located.name(),
                                    mapping.file, mapping.path, error.what()));
        }
    }

    void checkSource(const Located& source, const Selection& taken, int depth) {
        const File& file = *source.dataset.file;
        if (file.descriptor() >= 0 && seen_.insert(file.path()).second) {
            files.push_back({file.path(), file.version(), file.isSwmr()});
        }
        std::string key = source.name() + formatSlice(taken, source.extents);
        if (seen_.contains(key)) return;
        run(source, taken, depth);
        seen_.insert(std::move(key));
    }

    void checkRawFiles(const Located& located, hid_t creation, bool isSource) {
        // A caller who opened the dataset has chosen where its raw files are.
        if (located.dataset.file->descriptor() < 0) return;
        const Gate gate = located.dataset.enter();
        const std::vector<DataSource> sources = listRawFiles(located, creation);
        for (unsigned index = 0; index < sources.size(); ++index) {
            const DataSource& source = sources[index];
            if (source.outside && !located.source.allowExternal) {
                throw Error(
                    Status::NotAllowed,
                    fmt::format("{} keeps its values in {}, outside the file's own folder. To read them, "
                                "allow it with --allow-external",
                                located.name(), source.file));
            }
            if (!source.problem.empty()) {
                throw Error(Status::MissingSource, fmt::format("{} is missing its external raw data: {}",
                                                               located.name(), source.problem));
            }
            if (isSource) requireReachable(located, source.file, rawFileName(creation, index));
            files.push_back({source.file, FileVersion::of(source.file)});
        }
    }

    std::set<std::string> seen_;
};

} // namespace

void SourceFile::requireUnchanged() const {
    const FileVersion now = FileVersion::of(path);
    if (now == version || (mayGrow && now.isSameFile(version) && now.size >= version.size)) return;
    throw Error(Status::FileChanged, path + " changed while it was being read");
}

std::vector<SourceFile> requireSources(const Located& located, const Selection& selection) {
    SourceCheck sources;
    sources.run(located, selection, 0);
    return std::move(sources.files);
}

bool Gap::meets(const Located& located, const Selection& selection) const {
    const Gate gate = located.dataset.enter();
    return hdf5::meets(located, selection, region.get());
}

std::vector<Gap> findGaps(const Located& located, const Selection& selection) {
    std::vector<Gap> gaps;
    SourceCheck().run(located, selection, 0, &gaps);
    return gaps;
}

std::vector<DataSource> listSources(const Located& located) {
    const Handle creation = creationOf(located.dataset);
    const Gate gate = located.dataset.enter();
    std::vector<DataSource> sources = listRawFiles(located, creation.get());
    for (std::size_t index = 0; index < countMappings(creation.get()); ++index) {
        const Mapping mapping = mappingAt(creation.get(), index);
        DataSource& listed = sources.emplace_back(DataSource{mapping.file, mapping.path});
        try {
            if (!isPattern(mapping)) listed.file = openSource(located, mapping, 0).source.file;
        } catch (const Error& error) {
            listed.problem = error.what();
        }
    }
    return sources;
}

} // namespace h5prism::hdf5
