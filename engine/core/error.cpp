#include "engine/core/error.hpp"

#include "engine/core/url.hpp"

#include <cerrno>
#include <filesystem>
#include <new>
#include <system_error>

namespace h5prism {

Error::Error(Status status, const std::string& cause, Remedy remedy)
    : std::runtime_error(withoutSecrets(cause)), status_(status), remedy_(remedy) {}

Error currentError() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {Status::AllocationFailed, "Out of host memory"};
    } catch (const std::filesystem::filesystem_error& error) {
        return {Status::FileIo, error.what()};
    } catch (const std::exception& error) {
        return {Status::Internal, error.what()};
    } catch (...) {
        return {Status::Internal, "An exception of unknown type"};
    }
}

Error systemError(Status status, const std::string& what) {
    const int code = errno;
    return {status, what + ": " + std::generic_category().message(code)};
}

} // namespace h5prism
