#pragma once

#include <string>

namespace h5prism::ops {

/// A library that stays loaded. It is looked for by `name` as the system does, then in `folder`.
class SharedLibrary {
public:
    /// `advice` ends the message of a call that cannot be made.
    SharedLibrary(const char* name, const char* folder, std::string advice);

    [[nodiscard]] bool loaded() const { return handle_ != nullptr; }

    /// Throws NotSupported, saying why, if the library or the function is missing.
    template <class Function>
    [[nodiscard]] Function* find(const char* symbol) const {
        return reinterpret_cast<Function*>(address(symbol));
    }

private:
    [[nodiscard]] void* address(const char* symbol) const;

    void* handle_;
    std::string problem_;
    std::string advice_;
};

} // namespace h5prism::ops
