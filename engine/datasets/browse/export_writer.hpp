#pragma once

#include "engine/core/progress_meter.hpp"
#include "engine/datasets/browse/export_formats.hpp"

namespace h5prism::datasets {

/// Turns values into an exported file's bytes on all cores, and hands them on in order.
class ExportWriter {
public:
    using Sink = std::function<void(std::string_view bytes)>;

    /// Writes the format's header. The format and the meter must outlive it.
    ExportWriter(const ExportFormat& format, Sink sink, ProgressMeter& progress);

    /// Appends the next values to the file.
    void write(const hdf5::Values& values);
    [[nodiscard]] std::uint64_t bytesWritten() const { return bytesWritten_; }

private:
    void writeAsItIs(std::string_view bytes);
    void encode(const hdf5::Values& values, const Box& box, std::string& encoded) const;
    void append(std::string_view bytes);

    const ExportFormat& format_;
    Sink sink_;
    ProgressMeter& progress_;
    std::vector<std::string> encodedTiles_;
    std::uint64_t valuesWritten_ = 0;
    std::uint64_t bytesWritten_ = 0;
};

/// Throws InvalidArgument if `file` is the source's file, or one of those that its values come from.
void requireNotExported(const std::string& file, const Source& source, std::vector<FileVersion> inputs);

} // namespace h5prism::datasets
