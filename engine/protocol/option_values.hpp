#pragma once

// How each type of field is spelled on the command line. `parseValue` reads back what `formatValue` writes.

#include "engine/core/complex.hpp"
#include "engine/core/dtype.hpp"
#include "engine/core/error.hpp"
#include "engine/core/job.hpp"
#include "engine/core/source.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism::protocol {

/// The options that every command takes. A request holds copies of some: each Source has `raw`, for one.
struct SharedOptions {
    Settings settings{};
    bool json = false;
    bool force = false;
    bool raw = false;
    bool allowExternal = false;
};

/// One value, as the user typed it.
struct TypedValue {
    std::string_view option; ///< Its long name, for messages.
    const std::string& text;
    const SharedOptions& shared;

    /// Reads "--rtol takes `expected`, not 'text'".
    [[nodiscard]] Error mismatch(std::string_view expected) const;
};

/// One text for each time that an option stands on the command line. That of a flag is empty.
using OptionValues = std::vector<std::string>;

// These throw InvalidArgument. A list grows each time that its option is given.
void parseValue(const TypedValue& typed, std::string& text);
void parseValue(const TypedValue& typed, double& number);
void parseValue(const TypedValue& typed, Complex<double>& number);
void parseValue(const TypedValue& typed, std::vector<std::int64_t>& numbers);
void parseValue(const TypedValue& typed, std::vector<std::size_t>& numbers);
void parseValue(const TypedValue& typed, DType& dtype);
void parseValue(const TypedValue& typed, DeviceChoice& device);
void parseValue(const TypedValue& typed, Source& source);
void parseValue(const TypedValue& typed, std::vector<Source>& sources);
void parseValue(const TypedValue& typed, Destination& destination);
template <class Value>
void parseValue(const TypedValue& typed, std::optional<Value>& value) {
    parseValue(typed, value.emplace());
}

// These turn on the options in `shared` that the value needs, such as --raw for a raw source.
OptionValues formatValue(const std::string& text, SharedOptions& shared);
OptionValues formatValue(double number, SharedOptions& shared);
OptionValues formatValue(const Complex<double>& number, SharedOptions& shared);
OptionValues formatValue(const std::vector<std::int64_t>& numbers, SharedOptions& shared);
OptionValues formatValue(const std::vector<std::size_t>& numbers, SharedOptions& shared);
OptionValues formatValue(DType dtype, SharedOptions& shared);
OptionValues formatValue(const DeviceChoice& device, SharedOptions& shared);
OptionValues formatValue(const Source& source, SharedOptions& shared);
OptionValues formatValue(const std::vector<Source>& sources, SharedOptions& shared);
OptionValues formatValue(const Destination& destination, SharedOptions& shared);
template <class Value>
OptionValues formatValue(const std::optional<Value>& value, SharedOptions& shared) {
    return value ? formatValue(*value, shared) : OptionValues{};
}

/// The index of the typed word among `words`.
[[nodiscard]] std::size_t parseChoice(const TypedValue& typed, std::span<const std::string_view> words);

/// Reads "512M", "1.5GiB" or "4096".
[[nodiscard]] std::uint64_t parseSize(const TypedValue& typed);
[[nodiscard]] std::string formatSize(std::uint64_t bytes);

/// Reads "0.5", "2j" or "1-2.5j". Throws InvalidArgument, calling the text `what`.
[[nodiscard]] Complex<double> parseFactor(std::string_view text, std::string_view what);

/// Puts "./" before a file name that would otherwise read as an option.
[[nodiscard]] std::string formatFileName(const std::string& name);

} // namespace h5prism::protocol
