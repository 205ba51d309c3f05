#include "app/cli/program.hpp"

#include "app/cli/advice.hpp"
#include "app/cli/secrets.hpp"
#include "app/cli/session.hpp"
#include "engine/service/channel.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace h5prism::cli {

void report(const Error& error, bool json) {
    const std::string_view status = statusName(error.status());
    const std::string message = withAdvice(error.what(), error.remedy());
    printDiagnostic(message + " [" + std::string(status) + "]");
    if (!json) return;
    const Json failure = Json::object({{"error", Json::object({{"status", status}, {"message", message}})}});
    static_cast<void>(service::writeAll(STDOUT_FILENO, failure.text() + "\n"));
}

bool asksForJson(const std::vector<std::string>& words) {
    return std::ranges::find(words, "--json") != words.end();
}

void prepareProcess(const std::vector<std::string>& words) {
    noteSecretsIn(words);
    // Only this variable tells libhdf5 where the external raw storage of a virtual dataset's source lies.
    // With any other value, it would read files other than those that the engine has checked.
    setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 1);
    // With this set, c-blosc2 runs `python` to find its tuner even when it only decodes.
    unsetenv("BTUNE_TRADEOFF");
}

} // namespace h5prism::cli
