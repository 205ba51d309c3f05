#pragma once

#include "tests/ui/workbench_fixture.hpp"

namespace h5prism::test {

/// An array of three axes that has coordinates in millimetres, and may have missing values.
class ScaledArrayTest : public WorkbenchTest {
protected:
    static constexpr std::int32_t kFill = -1;

    /// Writes /x. Its axes are called z, y and w, and `steps` are the distances between their elements.
    void writeScaled(const Extents& extents, const std::array<double, 3>& steps,
                     const std::function<std::int32_t(const Coordinates&)>& valueAt) const {
        const Id handle = createFile(file);
        const auto label = [&](const std::string& path, const char* name, const std::string& text) {
            const Id type = H5Tcopy(H5T_C_S1);
            ok(H5Tset_size(type, text.size()));
            writeAttribute(handle, path, name, type, {}, text.data());
        };
        writeDataset(handle, "/x", extents, tabulate<std::int32_t>(extents, valueAt));
        writeAttribute(handle, "/x", "_FillValue", H5T_NATIVE_INT32, {1}, &kFill);
        label("/x", "axes", "z:y:w");
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::string path{'/', "zyw"[axis]};
            writeDataset(handle, path, {extents[axis]},
                         tabulate<double>({extents[axis]}, [&](const Coordinates& at) {
                             return static_cast<double>(at[0]) * steps[axis];
                         }));
            label(path, "units", "mm");
        }
    }

    /// Saves the state, and opens it in place of all that is open. Returns the file's text.
    std::string saveAndReopen() {
        const std::string work = folder / "work.h5prism";
        trigger("Save state");
        chooseFile(work);
        window.reset();
        window = windowWithSettings();
        open(work);
        return contents(work);
    }
};

} // namespace h5prism::test
