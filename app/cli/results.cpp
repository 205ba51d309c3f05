#include "app/cli/results.hpp"

#include "app/cli/text.hpp"
#include "engine/core/number_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace h5prism::cli {
namespace {

using protocol::ResultArray;

bool isMissingAt(const ResultArray& array, std::size_t at) {
    return isMarked(array.missingMark, &array.values[at], byteSize(array.dtype));
}

/// A real or complex number's text, with kBriefDigits significant digits.
std::string rounded(const std::string& number) {
    char* rest = nullptr;
    const std::string real = fmt::format("{:.{}g}", std::strtod(number.c_str(), &rest), kBriefDigits);
    return *rest == '\0' ? real : fmt::format("{}{:+.{}g}j", real, std::strtod(rest, nullptr), kBriefDigits);
}

/// The values in nested brackets, as NumPy prints them, with "..." where `edgeItems` left some out.
class ValuePrinter {
public:
    explicit ValuePrinter(const ResultArray& array, bool rounds = false) : array_(array) {
        for (std::size_t at = 0; at < array.values.size(); at += byteSize(array.dtype)) {
            cells_.push_back(isMissingAt(array, at) ? "nan" : formatNumber(array.dtype, &array.values[at]));
            if (rounds) cells_.back() = rounded(cells_.back());
            width_ = std::max(width_, cells_.back().size());
        }
    }

    std::string print() {
        if (cells_.empty()) return "[]";
        printBlock(0);
        return text_;
    }

    /// Whether `print` had to break a row over several lines.
    [[nodiscard]] bool wrapped() const { return wrapped_; }

private:
    void printBlock(std::size_t axis) {
        if (axis == array_.extents.size()) {
            text_ += fmt::format("{:>{}}", cells_.at(next_++), width_);
            return;
        }
        const std::uint64_t edge = array_.edgeItems;
        const bool abridged = edge != 0 && array_.extents[axis] > 2 * edge;
        text_ += '[';
        for (std::uint64_t item = 0; item < (abridged ? 2 * edge : array_.extents[axis]); ++item) {
            if (item != 0) separate(axis);
            if (abridged && item == edge) {
                text_ += "...";
                separate(axis);
            }
            printBlock(axis + 1);
        }
        text_ += ']';
    }

    void separate(std::size_t axis) {
        const std::size_t axesBelow = array_.extents.size() - axis - 1;
        if (axesBelow == 0 && text_.size() - lineStart_ + width_ + array_.extents.size() < kLineWidth) {
            text_ += ' ';
            return;
        }
        wrapped_ |= axesBelow == 0;
        lineStart_ = text_.append(std::max<std::size_t>(axesBelow, 1), '\n').size();
        text_.append(axis + 1, ' ');
    }

    const ResultArray& array_;
    std::vector<std::string> cells_;
    std::size_t width_ = 0;
    std::size_t next_ = 0;
    std::string text_;
    std::size_t lineStart_ = 0;
    bool wrapped_ = false;
};

std::string toText(const ResultArray& array) {
    const std::string kind = fmt::format("{}, {}", dtypeName(array.dtype), formatExtents(array.extents));
    if (array.writtenTo) return fmt::format("Wrote {} ({})\n", printable(array.writtenTo->text()), kind);
    // A single number is printed without a heading, so that scripts can read it.
    if (array.name.empty() && array.extents.empty()) return ValuePrinter(array).print() + "\n";
    const std::string heading = array.name.empty() ? kind : printable(array.name) + ": " + kind;
    ValuePrinter exact(array);
    const std::string values = exact.print();
    // A matrix is hard to read once its rows wrap, so it is rounded if that keeps each row on one line.
    if (exact.wrapped() && array.extents.size() > 1 && !isInteger(array.dtype)) {
        ValuePrinter brief(array, true);
        if (const std::string briefValues = brief.print(); !brief.wrapped())
            return fmt::format("{}, shown to {} digits\n{}\n", heading, kBriefDigits, briefValues);
    }
    return heading + "\n" + values + "\n";
}

Json toJson(const ResultArray& array) {
    Json json = Json::object();
    if (!array.name.empty()) json.set("name", array.name);
    json.set("shape", array.extents).set("dtype", dtypeName(array.dtype));
    if (array.writtenTo) return json.set("written_to", array.writtenTo->text());
    Json values = Json::array();
    for (std::size_t at = 0; at < array.values.size(); at += byteSize(array.dtype)) {
        values.push(isMissingAt(array, at) ? Json("nan") : Json::number(array.dtype, &array.values[at]));
    }
    return json.set("values", values);
}

} // namespace

std::string toText(const protocol::Computed& computed) {
    std::string text;
    for (const ResultArray& array : computed.results) text += toText(array);
    for (const std::string& note : computed.notes) text += "Note: " + printable(note) + "\n";
    return text;
}

Json toJson(const protocol::Computed& computed) {
    Json results = Json::array();
    for (const ResultArray& array : computed.results) results.push(toJson(array));
    Json json = Json::object({{"results", results},
                              {"device", computed.device.name()},
                              {"notes", computed.notes},
                              {"seconds", computed.seconds},
                              {"bytes", computed.bytes},
                              {"flops", computed.flops}});
    return computed.missing ? json.set("missing", *computed.missing) : json;
}

} // namespace h5prism::cli
