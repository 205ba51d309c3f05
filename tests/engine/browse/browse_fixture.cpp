#include "tests/engine/browse/browse_fixture.hpp"

#include "engine/core/number_text.hpp"
#include "engine/datasets/sum.hpp"

#include <fstream>
#include <numeric>

namespace h5prism::test {

void Browse::python(const std::string& script) const {
    std::ofstream(folder / "script.py")
        << "import os, h5py, numpy as np\nos.chdir(os.path.dirname(__file__))\n"
        << script << '\n';
    const std::string command = "'" H5PRISM_PYTHON "' '" + folder / "script.py" + "'";
    // NOLINTNEXTLINE(bugprone-command-processor): the test's own script.
    if (std::system(command.c_str()) != 0) throw std::runtime_error("The script failed");
}

void Browse::make(const std::string& script) const {
    python("f = h5py.File('a.h5', 'w')\n" + script + "\nf.close()");
}

Source Browse::at(const std::string& place) const {
    return Source::parse(folder / (place.starts_with('/') ? "a.h5::" + place : place));
}

Texts Browse::cells(const Source& source) {
    Texts texts;
    for (const Cell& cell :
         datasets::readTable(source, wholeTable(datasets::describe(source).extents.size())).cells) {
        texts.push_back(cell.kind == CellKind::Hole      ? "?"
                        : cell.kind == CellKind::Missing ? "--"
                                                         : cell.text);
    }
    return texts;
}

std::string Browse::total(const Source& source) {
    const stream::Array array = stream::Array::open(source);
    Axes all(array.extents().size());
    std::iota(all.begin(), all.end(), 0);
    const datasets::Sums sums = datasets::sum(array, {{all}});
    return formatNumber(sums.results[0].dtype(), sums.results[0].bytes().data());
}

std::string Browse::fact(const std::string& place, const std::string& label) const {
    for (const Fact& known : datasets::describe(at(place)).facts) {
        if (known.label == label) return known.value;
    }
    return "(none)";
}

Texts names(const Listing& listing) {
    Texts texts;
    for (const Entry& entry : listing.entries) texts.push_back(entry.name);
    return texts;
}

TableWindow wholeTable(std::size_t rank) {
    TableWindow window{.rows = 100, .columns = 100};
    if (rank > 0) window.rowAxis = 0;
    if (rank > 1) window.columnAxis = 1;
    return window;
}

std::string readFile(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

} // namespace h5prism::test
