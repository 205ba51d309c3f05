#pragma once

#include "engine/hdf5/objects/located.hpp"

namespace h5prism::stream {

/// The change check for what is read through libhdf5 and not as an Array: text, structs and attributes.
class FileWatch {
public:
    FileWatch() = default;
    /// Watches the files that hold these values. Throws MissingSource or NotAllowed if one cannot be read.
    FileWatch(const hdf5::Located& values, const Selection& selection);
    /// Watches only the object's own file.
    explicit FileWatch(const hdf5::Object& object) : open_{object.file} {}

    FileWatch& add(const FileWatch& other);

    /// Calls `read`, and then throws FileChanged if what it read may mix two versions of a file.
    template <class Read>
    auto during(const Read& read) const {
        if constexpr (std::is_void_v<std::invoke_result_t<Read>>) {
            read();
            requireUnchanged();
        } else {
            auto result = read();
            requireUnchanged();
            return result;
        }
    }

private:
    void requireUnchanged() const;

    std::vector<std::shared_ptr<const hdf5::File>> open_;
    std::vector<hdf5::SourceFile> sources_;
};

} // namespace h5prism::stream
