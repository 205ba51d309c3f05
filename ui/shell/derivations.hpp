#pragma once

// The entries of the Derive menu. Each puts its choices in the bar, and says how they become an expression.

#include "ui/session/recipes.hpp"
#include "ui/shell/derive_bar.hpp"

#include <array>

namespace h5prism::ui {

/// What the user was looking at.
struct Starting {
    /// It holds numbers: the pane's subject, or the selected column of a table of structs.
    Subject subject;
    /// The axis that runs across the view, or else the last one.
    std::size_t across = 0;
    std::optional<Coordinates> marked{};
    /// The rows that are selected in the tree.
    std::vector<Source> selected{};

    [[nodiscard]] std::size_t rank() const { return subject.extents().size(); }
    /// "rx_spectrum".
    [[nodiscard]] QString nameWith(const char* ending) const;
};

[[nodiscard]] recipes::Operand operandOf(const Subject& subject);
/// Offers the axes in the window's order, unless there is only one. The result gives the one that is chosen.
[[nodiscard]] std::function<std::size_t()> addAxisChoice(DeriveBar& bar, const Starting& from,
                                                         std::size_t first);
/// Throws InvalidArgument, naming the field, unless it holds a whole number within the limits.
[[nodiscard]] std::uint64_t wholeNumberIn(const QLineEdit& field, std::uint64_t least, std::uint64_t most);

// In array_derivations.cpp.
void deriveJoined(DeriveBar& bar, const Starting& from);
void deriveMasked(DeriveBar& bar, const Starting& from);
void deriveDifference(DeriveBar& bar, const Starting& from);
void deriveRatio(DeriveBar& bar, const Starting& from);
void deriveFlatFielded(DeriveBar& bar, const Starting& from);
void deriveError(DeriveBar& bar, const Starting& from);
void deriveCovariance(DeriveBar& bar, const Starting& from);
// In signal_derivations.cpp.
void deriveSampled(DeriveBar& bar, const Starting& from);
void deriveSpectrum(DeriveBar& bar, const Starting& from);
void deriveSpectrogram(DeriveBar& bar, const Starting& from);
void deriveInverseFft(DeriveBar& bar, const Starting& from);
/// Asks how a plain binary file is laid out.
void readAsBinary(DeriveBar& bar, const std::string& file);

struct Derivation {
    const char* text; ///< Null for a separator.
    void (*start)(DeriveBar&, const Starting&) = nullptr;
    std::size_t leastRank = 0;
    const char* key = "";
};

inline constexpr auto kDerivations = std::to_array<Derivation>({
    {"Join these", deriveJoined},
    {"Mask this value or a range…", deriveMasked, 0, "Ctrl+Shift+M"},
    {"Subtract another dataset…", deriveDifference},
    {"Divide by another dataset…", deriveRatio},
    {"Flat-field…", deriveFlatFielded, 2},
    {nullptr},
    {"Spectrum", deriveSpectrum, 1},
    {"Spectrogram", deriveSpectrogram, 1},
    {"Impulse response (inverse FFT)", deriveInverseFft, 1},
    {"Set the sample rate…", deriveSampled, 1},
    {nullptr},
    {"Error or EVM along an axis…", deriveError, 1},
    {"Covariance", deriveCovariance, 2},
});

} // namespace h5prism::ui
