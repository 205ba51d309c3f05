#include "engine/hdf5/write/writer.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/copy/copy_object.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/values/values_tensor.hpp"
#include "engine/hdf5/write/new_attributes.hpp"
#include "engine/hdf5/write/new_types.hpp"
#include "engine/hdf5/write/removal_plan.hpp"
#include "engine/hdf5/write/succession.hpp"
#include "engine/hdf5/write/write_driver.hpp"
#include "engine/hdf5/write/writer_internals.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

bool contains(const TypeNode& type, TypeClass kind) {
    return type.kind == kind ||
           std::ranges::any_of(type.children, [kind](const TypeNode& part) { return contains(part, kind); });
}

/// A reference means nothing in another file, and HDF5 1.10 knows no complex class.
bool isPortable(const TypeNode& type) {
    return !holdsReferences(type) && !contains(type, TypeClass::Complex);
}

} // namespace

struct Writer::State {
    Destination destination;
    Job job;
    WriteDriver driver;
    std::vector<std::string> paths;
    std::optional<Object> oldRoot;
    Handle file;
    Succession succession;
    std::map<std::string, Description> descriptions;
    /// The next free netCDF dimension number, found when it is first needed.
    std::optional<std::int32_t> dimensionId;
    std::list<DatasetWriter> datasets;

    State(Destination where, Job running)
        : destination(std::move(where)),
          job(std::move(running)),
          driver{Replacement(destination.file, destination.isTemporary)} {}
    ~State() {
        const Gate gate;
        driver.abandoned = true;
    }

    [[nodiscard]] std::string pathOf(const std::string& name) const {
        return normalPath(name.starts_with('/') ? name : destination.path + '/' + name);
    }

    /// Calls `apply(path)` inside the gate. If the disk has failed, that is reported in place of the errors
    /// that it causes.
    template <class Change>
    void change(const std::string& name, const Change& apply) {
        const std::string path = pathOf(name);
        const Gate gate(destination.file, path);
        if (!file.valid())
            throw Error(Status::InvalidArgument, "The write to '" + destination.file + "' is already over");
        try {
            apply(path.c_str());
        } catch (const Error&) {
            driver.throwIfFailed();
            throw;
        }
        driver.throwIfFailed();
    }

    template <class Change>
    void changeObject(const std::string& name, const Change& apply) {
        change(name, [&](const char* path) {
            apply(
                own(H5Oopen(file.get(), path, H5P_DEFAULT), Status::NoSuchName, "add an attribute to").get());
        });
    }

    void setAttribute(const std::string& name, const std::string& attribute, hid_t type, hid_t space,
                      const void* values) {
        changeObject(name, [&](hid_t object) { writeAttribute(object, attribute, type, space, values); });
    }

    void setTexts(const std::string& name, const std::string& attribute, const Extents& extents,
                  const char* const* texts) {
        const Gate gate(destination.file, pathOf(name));
        setAttribute(name, attribute, makeType({.kind = TypeClass::VariableString}, {}).get(),
                     makeSpace(extents).get(), static_cast<const void*>(texts));
    }

    void setText(const std::string& name, const std::string& attribute, const std::string& text) {
        const char* const pointer = text.c_str();
        if (driver.format == FileFormat::Plain) setTexts(name, attribute, {}, &pointer);
        else changeObject(name, [&](hid_t object) { writeFixedText(object, attribute, text); });
    }

    void setTexts(const std::string& name, const std::string& attribute,
                  const std::vector<std::string>& texts) {
        std::vector<const char*> pointers(texts.size());
        std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
        setTexts(name, attribute, {texts.size()}, pointers.data());
    }

    void declareScale(const std::string& name, const std::string& scaleName) {
        bool isNew = false;
        changeObject(name, [&](hid_t dataset) {
            isNew = !attributeExists(dataset, "CLASS");
            makeScale(dataset, scaleName);
        });
        if (!isNew || driver.format != FileFormat::Netcdf) return;
        if (!dimensionId) dimensionId = oldRoot ? nextDimensionId(oldRoot->file, job) : 0;
        changeObject(name, [&](hid_t dataset) { writeInteger(dataset, "_Netcdf4Dimid", (*dimensionId)++); });
    }

    /// Calls `make(path, unlimited)` inside the gate, and ties the new dataset to the rest of the file.
    /// `unlimited` is empty unless the dataset's dimensions decide it.
    template <class Make>
    void create(const std::string& name, const Extents& extents, const Make& make) {
        const std::string path = pathOf(name);
        const Description& description = descriptions[path];
        requireFormatName(driver.format, destination.file, path);
        succession.requireFitting(path, extents);
        change(name, [&](const char*) {
            makeGroupsFor(driver.format, file.get(), path);
            make(path.c_str(), succession.inheritedScale(path, extents).value_or(description.unlimited));
            succession.handOver(file.get(), path, extents);
            if (!description.scales.empty()) attachScales(file.get(), path, description.scales);
        });
        if (description.scaleName) declareScale(name, *description.scaleName);
        if (!description.axisLabels.empty()) setTexts(name, "DIMENSION_LABELS", description.axisLabels);
        for (const auto& [attribute, text] : description.textAttributes) setText(name, attribute, text);
    }

    /// Creates a dataset and writes it through libhdf5. It stays unwritten if `values` is null.
    void createSmall(const std::string& name, hid_t type, const Extents& extents, const void* values) {
        create(name, extents, [&](const char* path, const std::vector<bool>& unlimited) {
            const DatasetLayout layout = DatasetLayout{.extents = extents, .unlimited = unlimited}.settled();
            const Handle properties = creationPropertiesFor(driver.format, H5P_DATASET_CREATE);
            if (!layout.chunk.empty()) {
                checkCreation(H5Pset_chunk(properties.get(), static_cast<int>(layout.chunk.size()),
                                           toSizes(layout.chunk).data()));
            }
            const Handle dataset =
                ownCreated(H5Dcreate2(file.get(), path, type, makeSpace(extents, layout.unlimited).get(),
                                      makingGroups().get(), properties.get(), H5P_DEFAULT));
            if (values != nullptr)
                checkWrite(H5Dwrite(dataset.get(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        });
    }
};

Writer::Writer(Destination destination, const WritePlan& plan, Job job) {
    destination.path = normalPath(destination.path);
    std::vector<std::string> paths;
    for (const std::string& name : plan.names) {
        paths.push_back(normalPath(destination.path + '/' + name));
        if (paths.back() != "/") continue;
        throw Error(Status::InvalidArgument, fmt::format("'{}' names no dataset; write {}::/name",
                                                         destination.text(), destination.file));
    }
    state_ = std::make_unique<State>(destination, std::move(job));
    state_->paths = paths;
    WriteDriver& driver = state_->driver;

    driver.format = formatOfFile(destination.file);
    RemovalPlan removals{.emptiesFile = true};
    if (driver.replacement.oldSize().value_or(0) != 0) {
        const Object root = openRoot(File::open(destination.file));
        removals = planRemovals(root, destination, paths);
        if (!removals.emptiesFile) {
            state_->oldRoot = root;
            state_->succession = Succession(root, removals.linksToRemove, paths, state_->job);
        }
    }
    for (const std::string& path : paths) requireFormatName(driver.format, destination.file, path);
    for (std::size_t index = 0; index < plan.layouts.size(); ++index) {
        state_->succession.requireFitting(paths.at(index), plan.layouts[index].extents);
        fitToFormat(driver.format, destination.file, plan.layouts[index]).requireCreatable();
    }
    if (removals.emptiesFile) driver.replacement.requireSpace(plan.bytes);
    else driver.replacement.copyOld(plan.bytes, state_->job);

    const Gate gate(destination.file, {});
    state_->file = driver.open(plan.nativeComplex);
    state_->succession.removeLinks(state_->file.get());
    for (const std::string& path : paths) makeGroupsFor(driver.format, state_->file.get(), path);
}

Writer::~Writer() = default;

Source Writer::sourceOf(const std::string& name) const {
    return {state_->destination.file, state_->pathOf(name)};
}

CopyTarget copyTargetOf(const Writer& writer) {
    return {writer.state().file.get(), &writer.state().driver, writer.state().oldRoot};
}

FileFormat formatOf(const Writer& writer) { return writer.state().driver.format; }

const std::optional<Object>& oldRootOf(const Writer& writer) { return writer.state().oldRoot; }

bool takesPath(const Writer& writer, const std::string& path) {
    return std::ranges::any_of(writer.state().paths, [&](const std::string& taken) {
        return taken == path || taken.starts_with(path + '/');
    });
}

bool removesLink(const Writer& writer, const std::string& path) {
    return writer.state().succession.removes(path);
}

bool inheritsScale(const Writer& writer, const std::string& name, const Extents& extents) {
    return writer.state().succession.inheritedScale(writer.state().pathOf(name), extents).has_value();
}

void describeDataset(Writer& writer, const std::string& name, Description description) {
    writer.state().descriptions[writer.state().pathOf(name)] = std::move(description);
}

DatasetWriter& Writer::createDataset(const std::string& name, const DatasetLayout& layout) {
    const WriteDriver& driver = state_->driver;
    DatasetLayout fitted = fitToFormat(driver.format, state_->destination.file, layout);
    state_->create(name, layout.extents, [&](const char* path, const std::vector<bool>& unlimited) {
        if (!unlimited.empty()) fitted.unlimited = unlimited;
        fillAsFormatDoes(driver.format, fitted);
        declareType(driver.format, state_->file.get(), fitted);
        state_->datasets.emplace_back(state_->file.get(), path, fitted, &driver);
        markNewDataset(driver.format, state_->file.get(), path, fitted);
    });
    if (!state_->destination.command.empty() && !name.starts_with('/'))
        setAttribute(name, kCommandAttribute, withoutFolders(state_->destination.command));
    return state_->datasets.back();
}

void Writer::writeRecords(const std::string& name, const TypeNode& type, const Extents& extents,
                          const void* records, const ComplexSpelling& spelling) {
    const Gate gate(state_->destination.file, state_->pathOf(name));
    state_->createSmall(name, makeType(type, spelling).get(), extents, records);
}

void copyDataset(Writer& writer, const std::string& name, const Object& dataset) {
    writer.state().create(name, spaceOf(dataset).extents, [&](const char* path, const std::vector<bool>&) {
        const Gate gate = dataset.enter();
        if (!isPortable(describeType(own(H5Dget_type(dataset.id())).get())) ||
            check(H5Pget_layout(dataset.creation())) == H5D_VIRTUAL ||
            check(H5Pget_external_count(dataset.creation())) > 0) {
            throw Error(Status::NotSupported, "Cannot copy " + dataset.name() +
                                                  ": it depends on other objects or files, or on HDF5 2");
        }
        const Handle options = ownCreated(H5Pcreate(H5P_OBJECT_COPY));
        checkCreation(H5Pset_copy_object(options.get(), H5O_COPY_WITHOUT_ATTR_FLAG));
        check(
            H5Ocopy(dataset.id(), ".", writer.state().file.get(), path, options.get(), makingGroups().get()),
            Status::WriteFailed, "copy");
    });
}

void createDimension(Writer& writer, const std::string& name, std::uint64_t length, bool unlimited) {
    describeDataset(writer, name, {.scaleName = nameOfBareDimension(length), .unlimited = {unlimited}});
    const Gate gate(writer.state().destination.file, writer.state().pathOf(name));
    writer.state().createSmall(name, H5T_IEEE_F32BE, {length}, nullptr);
}

void useAsScale(Writer& writer, const std::string& name) {
    writer.state().declareScale(name, nameOf(writer.state().pathOf(name)));
}

void Writer::setAttribute(const std::string& name, const std::string& attribute, const std::string& text) {
    state_->setText(name, attribute, text);
}

void Writer::setAttribute(const std::string& name, const std::string& attribute,
                          const std::vector<std::string>& texts) {
    state_->setTexts(name, attribute, texts);
}

void Writer::setAttribute(const std::string& name, const std::string& attribute, const ConstTensor& values) {
    if (!values.descriptor.isDense() || values.device.isGpu() || values.dtype() == DType::Bit) {
        throw Error(Status::TensorMismatch,
                    "The attribute '" + attribute + "' needs an unpacked row-major host tensor");
    }
    const Gate gate(state_->destination.file, state_->pathOf(name));
    state_->setAttribute(name, attribute, makeType(values.dtype()).get(), makeSpace(values.extents()).get(),
                         values.data);
}

bool copyAttribute(Writer& writer, const std::string& name, const Object& from,
                   const std::string& attribute) {
    const Values values = readAttribute(from, attribute).values;
    const TypeNode& type = *values.type;
    // netCDF fails on a whole variable for one attribute with several axes.
    if (formatOf(writer) == FileFormat::Netcdf && values.extents.size() > 1) return false;
    if (type.kind == TypeClass::Complex && type.dtype) {
        writer.setAttribute(name, attribute, asTensor(values).view());
        return true;
    }
    if (!isPortable(type)) {
        // The new file is a copy of the old one, so the addresses in its references still hold.
        if (!oldRootOf(writer) || oldRootOf(writer)->file->version() != from.file->version() ||
            contains(type, TypeClass::Reference) || contains(type, TypeClass::Complex))
            return false;
        writer.state().succession.addReferrer(writer.state().pathOf(name), attribute);
    }
    const Gate gate(from.file->path(), from.path, attribute);
    const Handle original = own(H5Aopen(from.id(), attribute.c_str(), H5P_DEFAULT));
    // A copy of a committed type belongs to no file.
    const Handle copiedType = own(H5Tcopy(own(H5Aget_type(original.get())).get()));
    try {
        writer.state().setAttribute(name, attribute, copiedType.get(),
                                    own(H5Aget_space(original.get())).get(), values.first);
    } catch (const Error& error) {
        if (error.status() != Status::ObjectCreationFailed) throw;
        return false;
    }
    return true;
}

void Writer::commit() {
    state_->change("", [&](const char*) {
        state_->datasets.clear();
        state_->succession.redirectAll(state_->file.get());
        checkWrite(H5Fclose(state_->file.release()));
    });
    state_->oldRoot.reset();
    Replacement& replacement = state_->driver.replacement;
    const bool replaces = replacement.oldSize().has_value();
    replacement.commit(state_->job);
    if (replaces) dropChangedFiles(); // An open handle would keep the old file's space in use.
}

} // namespace h5prism::hdf5
