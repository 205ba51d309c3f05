#include "engine/datasets/views/export_drawing.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/convert/label_results.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/views/coordinate_columns.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/datasets/views/sheet.hpp"
#include "engine/hdf5/write/replacement.hpp"
#include "engine/hdf5/write/writer.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kMaxCopiedValues = 1'000'000;

enum class Format { Text, Csv, Npy, Hdf5 };

Format formatOf(const std::string& file) {
    const std::string extension = std::filesystem::path(file).extension();
    const auto is = [&extension](const char* known) { return strcasecmp(extension.c_str(), known) == 0; };
    if (file.empty()) return Format::Text;
    if (is(".csv")) return Format::Csv;
    if (is(".npy")) return Format::Npy;
    if (is(".h5") || is(".hdf5")) return Format::Hdf5;
    throw Error(Status::InvalidArgument, "'" + file + "' does not end in .csv, .npy or .h5");
}

/// Different names that suit both files and datasets: "Sum along z" becomes "Sum_along_z".
std::vector<std::string> plainNames(const std::vector<NamedCut>& cuts) {
    std::vector<std::string> names;
    for (const NamedCut& each : cuts) {
        std::string name;
        for (const unsigned char byte : each.name) {
            if (std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte >= 0x80)
                name += static_cast<char>(byte);
            else if (!name.empty() && !name.ends_with('_')) name += '_';
        }
        if (name.size() > 1 && name.ends_with('_')) name.pop_back();
        while (std::ranges::count(names, name) != 0) name += '_';
        names.push_back(name);
    }
    return names;
}

Labels labelsOfShown(const ShownValues& values, const Job& job) {
    const CutValues& shown = values.cutValues();
    Labels labels = labelsOf(shown.input(), job);
    for (auto reduction = shown.reductions().rbegin(); reduction != shown.reductions().rend(); ++reduction)
        labels = labels.reduced({reduction->axis}, reduction->op);
    if (shown.partBeforeReducing().value_or(shown.part()) == ComplexPart::Phase) labels.units = "rad";
    return labels.permuted(values.order());
}

class DrawingExport {
public:
    DrawingExport(const Drawing& drawing, const Job& job)
        : drawing_(drawing), cuts_(drawing.cuts), job_(job), quiet_(job.quiet()) {
        if (cuts_.empty()) throw Error(Status::InvalidArgument, "Nothing is shown that could be exported");
        if (drawing.x) cuts_.insert(cuts_.begin(), *drawing.x);
        for (NamedCut& each : cuts_) {
            if (each.name.empty()) each.name = drawing.x && &each == cuts_.data() ? "x" : "values";
        }
    }

    ExportedDrawing toText() && {
        std::uint64_t count = 0;
        for (const NamedCut& each : drawing_.cuts)
            count += std::min(elementCount(each.cut.bounds().extents), kMaxCopiedValues + 1);
        if (count > kMaxCopiedValues)
            throw Error(Status::LimitExceeded,
                        "Over a million values are shown, which is too many to copy; export them to a file");
        load(true);
        const std::vector<Sheet> sheets = makeSheets(Format::Text);
        ProgressMeter progress(job_, bytesOf(sheets));
        for (std::size_t i = 0; i < sheets.size(); ++i) {
            if (sheets.size() > 1) {
                done_.text += i > 0 ? "\n" : "";
                appendCsvText(done_.text, cuts_[i].name);
                done_.text += '\n';
            }
            write(
                sheets[i], sheets[i].textFormat('\t'),
                [this](std::string_view bytes) { done_.text += bytes; }, progress);
        }
        return std::move(done_);
    }

    [[nodiscard]] std::vector<std::string> fileNames(const std::string& file) const {
        if (isTable() || cuts_.size() == 1 || formatOf(file) == Format::Hdf5) return {file};
        const std::string extension = std::filesystem::path(file).extension();
        const std::string stem = file.substr(0, file.size() - extension.size());
        std::vector<std::string> files = plainNames(cuts_);
        for (std::string& name : files) name = fmt::format("{}_{}{}", stem, name, extension);
        return files;
    }

    ExportedDrawing toFiles(const std::string& file, Format format, bool replace) && {
        done_.files = fileNames(file);
        std::deque<hdf5::Replacement> outputs;
        for (const std::string& path : done_.files) {
            for (const NamedCut& each : cuts_)
                requireNotExported(path, each.cut.source,
                                   stream::Array::open(each.cut.source).origin().files);
            if (outputs.emplace_back(path).oldSize() && !replace)
                throw Error(Status::AlreadyExists, path + " exists");
        }

        load(format == Format::Csv);
        const std::vector<Sheet> sheets = makeSheets(format);
        ProgressMeter progress(job_, bytesOf(sheets));
        for (std::size_t i = 0; i < sheets.size(); ++i) {
            const Sheet& sheet = sheets[i];
            outputs[i].requireSpace(format == Format::Npy ? sheet.bytes() : sheet.size());
            write(
                sheet, format == Format::Npy ? sheet.npyFormat() : sheet.textFormat(','),
                [&output = outputs[i]](std::string_view bytes) { output.append(bytes); }, progress);
        }
        // Once the first file is in place, it is too late to cancel the others.
        for (hdf5::Replacement& output : outputs) output.commit(&output == &outputs.front() ? job_ : Job{});
        return std::move(done_);
    }

    ExportedDrawing toHdf5(const std::string& file, bool replace) && {
        dropScales();
        const std::vector<std::string> names = plainNames(cuts_);
        hdf5::Writer writer({file, "/", replace}, {.names = names}, job_);
        load(true);
        std::vector<LabelledResult> labelled;
        labelled.reserve(names.size());
        for (std::size_t i = 0; i < names.size(); ++i)
            labelled.push_back({names[i], values_[i].extents(), labelsOfShown(values_[i], job_)});
        note(labelResults(writer, labelled, quiet_));

        const std::vector<Sheet> sheets = makeSheets(Format::Hdf5);
        ProgressMeter progress(job_, bytesOf(sheets));
        for (std::size_t i = 0; i < sheets.size(); ++i) {
            const DType dtype = values_[i].dtype();
            hdf5::DatasetWriter& dataset =
                createMarkedDataset(writer, names[i], {dtype, values_[i].extents()}, values_[i].missing());
            const auto write = [&](const Box& box, const hdf5::Values& tile) {
                dataset.write(box.origin, {TensorDescriptor::rowMajor(dtype, box.extents), tile.first});
                progress.add(tile.size() * byteSize(dtype));
            };
            sheets[i].forEachTile(job_, write, dataset.chunks());
        }
        writer.commit();
        done_.files = {file};
        return std::move(done_);
    }

private:
    [[nodiscard]] bool isTable() const { return drawing_.curveAxis || drawing_.x; }

    /// An X that the file gives the curves goes into HDF5 as their scale, and not a second time.
    void dropScales() {
        if (!drawing_.x) return;
        const auto datasetOf = [](const Source& source) {
            return source.path.ends_with(']') ? source.text().substr(0, source.text().rfind('['))
                                              : source.text();
        };
        std::set<std::string> scales;
        for (const NamedCut& each : drawing_.cuts) {
            for (const AxisLabels& axis : labelsOf(stream::Array::open(each.cut.source), job_).axes) {
                for (const Source& scale : axis.scales) scales.insert(datasetOf(scale));
                if (axis.bins) scales.insert(datasetOf(axis.bins->starts));
            }
        }
        const auto isScale = [&](const NamedCut& each) {
            return scales.contains(datasetOf(each.cut.source)) && each.cut.folds.empty();
        };
        if (!std::ranges::all_of(cuts_, isScale)) std::erase_if(cuts_, isScale);
    }

    void load(bool marksIntegers) {
        std::vector<Cut> cuts;
        cuts.reserve(cuts_.size());
        for (const NamedCut& each : cuts_) cuts.push_back(each.cut);
        std::vector<CutValues> cutValues = valuesOfCuts(cuts, job_);
        for (std::size_t i = 0; i < cuts_.size(); ++i)
            note(values_.emplace_back(cuts_[i], std::move(cutValues[i]), marksIntegers, quiet_).notes());
    }

    void note(const std::vector<std::string>& notes) {
        for (const std::string& text : notes) {
            if (std::ranges::count(done_.notes, text) == 0) done_.notes.push_back(text);
        }
    }

    /// Call it only once, because it moves each array of one axis out of `values_`.
    [[nodiscard]] std::vector<Sheet> makeSheets(Format format) {
        if (isTable() && format != Format::Hdf5)
            return {Sheet::ofTable(values_, drawing_.curveAxis, drawing_.x.has_value())};
        std::vector<Sheet> sheets;
        for (ShownValues& values : values_) {
            // An array with one axis is drawn as a curve, and text has no other place for its X.
            const bool isCurve =
                values.extents().size() == 1 && (format == Format::Csv || format == Format::Text);
            sheets.push_back(isCurve ? tableOf(std::move(values)) : Sheet::ofArray(values));
        }
        return sheets;
    }

    [[nodiscard]] Sheet tableOf(ShownValues curve) {
        std::vector<ShownValues>& columns = curveTables_.emplace_back(
            coordinateColumns(labelsOfShown(curve, quiet_).axes.at(0), curve.extents()[0], quiet_));
        columns.push_back(std::move(curve));
        return Sheet::ofTable(columns, {}, columns.size() > 1);
    }

    [[nodiscard]] static std::uint64_t bytesOf(const std::vector<Sheet>& sheets) {
        std::uint64_t bytes = 0;
        for (const Sheet& sheet : sheets) bytes = checkedProduct(bytes + sheet.bytes(), 1);
        return bytes;
    }

    void write(const Sheet& sheet, const ExportFormat& format, ExportWriter::Sink sink,
               ProgressMeter& progress) const {
        ExportWriter writer(format, std::move(sink), progress);
        sheet.forEachTile(job_,
                          [&writer](const Box& /*box*/, const hdf5::Values& tile) { writer.write(tile); });
    }

    const Drawing& drawing_;
    std::vector<NamedCut> cuts_; ///< X first, if there is one.
    const Job& job_;
    Job quiet_;
    std::vector<ShownValues> values_;
    std::deque<std::vector<ShownValues>> curveTables_;
    ExportedDrawing done_;
};

} // namespace

ExportedDrawing exportDrawing(const Drawing& drawing, const std::string& file, bool replace, const Job& job) {
    const Format format = formatOf(file);
    if (format == Format::Text) return DrawingExport(drawing, job).toText();
    if (format == Format::Hdf5) return DrawingExport(drawing, job).toHdf5(file, replace);
    return DrawingExport(drawing, job).toFiles(file, format, replace);
}

std::vector<std::string> filesOfDrawing(const Drawing& drawing, const std::string& file) {
    return DrawingExport(drawing, {}).fileNames(file);
}

} // namespace h5prism::datasets
