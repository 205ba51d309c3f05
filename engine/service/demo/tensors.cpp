#include "engine/service/demo/demo.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

namespace h5prism::service::demo {
namespace {

using std::numbers::pi;

constexpr std::size_t kSide = 256; // As the volume's, so that the two can be contracted.
constexpr std::size_t kAntennas = 32;
constexpr std::size_t kSamples = 1024;
constexpr std::size_t kDegrees = 181;

Complex<float> narrowed(std::complex<double> value) {
    return {static_cast<float>(value.real()), static_cast<float>(value.imag())};
}

/// A plane wave at a row of antennas half a wavelength apart.
std::complex<double> arrival(double degrees, std::size_t antenna) {
    return std::polar(1.0, pi * static_cast<double>(antenna) * std::cos(degrees * pi / 180));
}

/// Noise to look at, until it is steered: three transmitters, one of them moving.
void writeAntennaArray(hdf5::Writer& writer) {
    std::mt19937 random(7);
    std::normal_distribution<double> noise(0, 0.5);
    std::uniform_real_distribution<double> anyPhase(-pi, pi);
    std::vector<Complex<float>> signals(kAntennas * kSamples);
    for (std::size_t sample = 0; sample < kSamples; ++sample) {
        const std::array bearings{50.0, 90 + 25 * std::sin(4 * pi * static_cast<double>(sample) / kSamples),
                                  135.0};
        const std::array phases{anyPhase(random), anyPhase(random), anyPhase(random)};
        for (std::size_t antenna = 0; antenna < kAntennas; ++antenna) {
            std::complex<double> sum{noise(random), noise(random)};
            for (std::size_t source = 0; source < bearings.size(); ++source) {
                sum += std::polar(1.0, phases[source]) * arrival(bearings[source], antenna);
            }
            signals[antenna * kSamples + sample] = narrowed(sum);
        }
    }
    std::vector<Complex<float>> steering;
    for (std::size_t degrees = 0; degrees < kDegrees; ++degrees) {
        for (std::size_t antenna = 0; antenna < kAntennas; ++antenna) {
            steering.push_back(
                narrowed(std::conj(arrival(static_cast<double>(degrees), antenna)) / double{kAntennas}));
        }
    }
    writeArray(writer, "tensors/signals", {kAntennas, kSamples}, signals,
               "What a row of antennas hears. 'ba,at->bt' of steering and signals finds the transmitters");
    writeArray(writer, "tensors/steering", {kDegrees, kAntennas}, steering,
               "One beam for each degree of bearing");
    writer.setAttribute("tensors/signals", "DIMENSION_LABELS", std::vector<std::string>{"antenna", "sample"});
    writer.setAttribute("tensors/steering", "DIMENSION_LABELS",
                        std::vector<std::string>{"bearing", "antenna"});
}

void writeCosines(hdf5::Writer& writer) {
    std::vector<float> cosines;
    for (std::size_t position = 0; position < kSide; ++position) {
        for (std::size_t frequency = 0; frequency < kSide; ++frequency) {
            const double angle = pi * static_cast<double>((2 * position + 1) * frequency) / (2 * kSide);
            cosines.push_back(
                static_cast<float>(std::sqrt((frequency == 0 ? 1.0 : 2.0) / kSide) * std::cos(angle)));
        }
    }
    writeArray(
        writer, "tensors/cosines", {kSide, kSide}, cosines,
        "An orthonormal cosine basis. 'ijk,kl->ijl' of /volume and cosines is the volume's spectrum along x");
    writer.setAttribute("tensors/cosines", "DIMENSION_LABELS",
                        std::vector<std::string>{"position", "frequency"});
}

} // namespace

void writeTensors(hdf5::Writer& writer) {
    writeAntennaArray(writer);
    writeCosines(writer);
}

} // namespace h5prism::service::demo
