#include "engine/hdf5/storage/sources.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/limits.hpp"
#include "engine/hdf5/storage/lattice.hpp"
#include "engine/hdf5/values/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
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

Located openSource(const Located& located, const Mapping& mapping, std::uint64_t block,
                   std::vector<SourceFile>& passed) {
    const std::string name = expand(mapping.file, block);
    const std::string path = expand(mapping.path, block);
    const std::shared_ptr<const File>& file = located.dataset.file;
    const Object root = openRoot(name == "." ? file : openBeside(*file, name, Prefix::OfVirtualSources));
    if (!root.file->belongsToCaller()) passed.push_back(root.file->asSource());
    return locate({root.file->path(), path, true, located.source.allowExternal},
                  {openPath(root, path, &passed)});
}

bool meets(const Located& located, const Selection& selection, hid_t region) {
    if (const auto lattices = latticesOf(region, located.space.extents))
        return std::equal(lattices->begin(), lattices->end(), selection.begin(),
                          std::mem_fn(&Lattice::meets));
    const H5S_sel_type kind = check(H5Sget_select_type(region));
    if (kind != H5S_SEL_HYPERSLABS) return kind != H5S_SEL_NONE;
    const Handle both = selectInFile(located, selection);
    check(H5Smodify_select(both.get(), H5S_SELECT_AND, region));
    return check(H5Sget_select_npoints(both.get())) > 0;
}

/// The part of its source that a mapping takes, as a box around it.
Selection takenFrom(const Located& source, hid_t taken) {
    Selection selection = selectAll(source.extents);
    const std::vector<Lattice> bounds = boundsOf(taken, source.space.extents);
    std::ranges::transform(bounds, selection.begin(),
                           [](const Lattice& axis) { return Range{axis.start, axis.size}; });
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
        if (isUrl(located.dataset.file->path())) {
            // libhdf5 opens raw files by itself, and only on this machine's disk.
            DataSource& source = sources.emplace_back(DataSource{rawFileName(creation, index)});
            source.problem = "the raw files of a remote file are not read, so download them with it";
            continue;
        }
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
    /// If set, a source of the dataset itself that is missing is added to them instead of being thrown.
    std::vector<Gap>* gaps = nullptr;
    std::function<void(const MappedSource&)> visit;

    void run(const Located& located, const Selection& selection, int depth = 0) {
        if (std::ranges::count(selection, 0U, &Range::count) != 0) return;
        const hid_t creation = located.dataset.creation();
        checkRawFiles(located, creation, depth > 0);
        for (std::size_t index = 0;; ++index) {
            const Gate gate = located.dataset.enter();
            if (index == countMappings(creation)) return;
            const Mapping mapping = mappingAt(creation, index);
            if (!meets(located, selection, mapping.region.get())) continue;
            if (depth == kMaxVirtualDepth) {
                throw Error(
                    Status::LimitExceeded,
                    fmt::format("The virtual dataset {} is its own source, or one of a chain of more than {}",
                                located.name(), kMaxVirtualDepth));
            }
            const Handle taken(H5Pget_virtual_srcspace(creation, index));
            const Visit step{located, selection, mapping, taken.get(), depth};
            for (std::uint64_t block = 0; followOrMarkGap(step, block) && isPattern(mapping); ++block) {
            }
        }
    }

private:
    /// One mapping that a selection meets.
    struct Visit {
        const Located& located;
        const Selection& selection;
        const Mapping& mapping;
        hid_t taken;
        int depth;
    };

    struct Known {
        std::size_t number;
        Extents extents;
    };

    /// False past a pattern's last source.
    bool followOrMarkGap(const Visit& step, std::uint64_t block) {
        Handle region = isPattern(step.mapping) ? blockOf(step.mapping.region.get(), block)
                                                : Handle::share(step.mapping.region.get());
        MappedSource mapped{region.get(), step.taken, isPattern(step.mapping)};
        std::optional<Located> source;
        bool exists = true;
        const std::size_t gapsBefore = gaps != nullptr ? gaps->size() : 0;
        try {
            exists = follow(step, block, mapped, source);
        } catch (const Error& error) {
            const bool isGap =
                error.status() == Status::MissingSource || (visit && error.status() == Status::NotAllowed);
            if (gaps == nullptr || step.depth > 0 || !isGap) throw;
            gaps->push_back({error.what(), Handle::share(region.get())});
            mapped = {region.get(), step.taken, false};
        }
        mapped.hasGap = gaps != nullptr && gaps->size() > gapsBefore;
        if (visit && step.depth == 0) visit(mapped);
        return exists;
    }

    bool follow(const Visit& step, std::uint64_t block, MappedSource& mapped,
                std::optional<Located>& source) {
        const Mapping& mapping = step.mapping;
        const std::pair name(expand(mapping.file, block), expand(mapping.path, block));
        if (const auto known = known_.find(name); step.depth == 0 && known != known_.end()) {
            requireFit(step, mapped.region, name.first + "::" + name.second, known->second.extents);
            mapped.number = known->second.number;
            return true;
        }
        std::vector<SourceFile> passed;
        try {
            source = openSource(step.located, mapping, block, passed);
        } catch (const Error& error) {
            if (mapped.isPattern) return false;
            throw Error(Status::MissingSource,
                        fmt::format("The virtual dataset {} is missing its source {}::{}: {}",
                                    step.located.name(), mapping.file, mapping.path, error.what()));
        }
        for (SourceFile& file : passed) {
            if (seen_.insert(file.path).second) files.push_back(std::move(file));
        }
        requireFit(step, mapped.region, name.first + "::" + name.second, source->space.extents);
        const Selection taken = takenFrom(*source, step.taken);
        if (std::string key = source->name() + formatSlice(taken, source->extents); !seen_.contains(key)) {
            run(*source, taken, step.depth + 1);
            seen_.insert(std::move(key));
        }
        if (step.depth > 0) return true;
        // Which sources of its own a virtual source needs depends on what is taken of it.
        if (countMappings(source->dataset.creation()) == 0)
            known_.emplace(name, Known{sources_, source->space.extents});
        mapped.number = sources_++;
        mapped.source = &*source;
        return true;
    }

    /// libhdf5 reads past the end of a source, and so shows whatever lies there.
    void requireFit(const Visit& step, hid_t region, const std::string& name, const Extents& extents) const {
        Handle lacking = lackingPart(region, step.taken, extents);
        if (!lacking.valid() || !meets(step.located, step.selection, lacking.get())) return;
        const std::string problem = fmt::format(
            "The virtual dataset {} maps values that its source {} does not have: its shape is {}",
            step.located.name(), name, formatExtents(extents));
        if (gaps == nullptr || step.depth > 0) throw Error(Status::MissingSource, problem);
        gaps->push_back({problem, std::move(lacking)});
    }

    void checkRawFiles(const Located& located, hid_t creation, bool isSource) {
        // A caller who opened the dataset has chosen where its raw files are.
        if (located.dataset.file->belongsToCaller()) return;
        const Gate gate = located.dataset.enter();
        const std::vector<DataSource> sources = listRawFiles(located, creation);
        for (unsigned index = 0; index < sources.size(); ++index) {
            const DataSource& source = sources[index];
            if (source.outside && !located.source.allowExternal) {
                throw Error(Status::NotAllowed,
                            fmt::format("{} keeps its values in {}, outside the file's own folder",
                                        located.name(), source.file),
                            Remedy::AllowExternal);
            }
            if (!source.problem.empty()) {
                throw Error(Status::MissingSource, fmt::format("{} is missing its external raw data: {}",
                                                               located.name(), source.problem));
            }
            if (isSource) requireReachable(located, source.file, rawFileName(creation, index));
            files.push_back({source.file, FileVersion::of(source.file)});
            engine().cache().noteVersion(source.file, files.back().version);
        }
    }

    std::set<std::string> seen_;
    std::map<std::pair<std::string, std::string>, Known> known_;
    std::size_t sources_ = 0;
};

} // namespace

std::vector<SourceFile> requireSources(const Located& located, const Selection& selection) {
    SourceCheck sources;
    sources.run(located, selection);
    return std::move(sources.files);
}

std::vector<FileVersion> FoundSources::versionsWith(const File& own) const {
    std::vector<FileVersion> versions{own.version()};
    for (const SourceFile& file : files) versions.push_back(file.version);
    return versions;
}

FoundSources visitSources(const Located& located, const std::function<void(const MappedSource&)>& visit) {
    std::vector<Gap> gaps;
    SourceCheck sources;
    sources.gaps = &gaps;
    sources.visit = visit;
    try {
        sources.run(located, selectAll(located.extents));
    } catch (const Error& error) {
        if (error.status() != Status::MissingSource && error.status() != Status::NotAllowed) throw;
        return {std::move(sources.files), false};
    }
    return {std::move(sources.files), gaps.empty()};
}

bool Gap::meets(const Located& located, const Selection& selection) const {
    const Gate gate = located.dataset.enter();
    return hdf5::meets(located, selection, region.get());
}

std::vector<Gap> findGaps(const Located& located, const Selection& selection) {
    std::vector<Gap> gaps;
    SourceCheck sources;
    sources.gaps = &gaps;
    sources.run(located, selection);
    return gaps;
}

std::vector<std::string> ownSourcesOf(const Object& dataset) {
    const Gate gate = dataset.enter();
    const fs::path own = dataset.file->path();
    std::set<std::string> paths;
    for (std::size_t index = 0; index < countMappings(dataset.creation()); ++index) {
        const Mapping mapping = mappingAt(dataset.creation(), index);
        std::error_code absent;
        if (mapping.file == "." || fs::equivalent(own, own.parent_path() / expand(mapping.file, 0), absent))
            paths.insert('/' + expand(mapping.path, 0));
    }
    return {paths.begin(), paths.end()};
}

std::vector<std::string> mappedFilesOf(const Object& dataset) {
    std::vector<std::string> names(countMappings(dataset.creation()));
    for (std::size_t index = 0; index < names.size(); ++index)
        names[index] = mappingAt(dataset.creation(), index).file;
    return names;
}

std::vector<std::string> rawFilesOf(const Object& dataset) {
    std::vector<std::string> names(check(H5Pget_external_count(dataset.creation())));
    for (unsigned index = 0; index < names.size(); ++index)
        names[index] = rawFileName(dataset.creation(), index);
    return names;
}

std::vector<DataSource> listSources(const Located& located) {
    const hid_t creation = located.dataset.creation();
    const Gate gate = located.dataset.enter();
    std::vector<DataSource> sources = listRawFiles(located, creation);
    for (std::size_t index = 0; index < countMappings(creation); ++index) {
        const Mapping mapping = mappingAt(creation, index);
        DataSource& listed = sources.emplace_back(DataSource{mapping.file, mapping.path});
        try {
            std::vector<SourceFile> passed;
            if (!isPattern(mapping)) listed.file = openSource(located, mapping, 0, passed).source.file;
        } catch (const Error& error) {
            listed.problem = error.what();
        }
    }
    return sources;
}

} // namespace h5prism::hdf5
