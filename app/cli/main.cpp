#include "app/cli/advice.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/secrets.hpp"
#include "engine/core/error.hpp"
#include "engine/service/channel.hpp"
#include "engine/service/ssh/askpass.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace h5prism::cli {
namespace {

void report(const Error& error, bool json) {
    const std::string_view status = statusName(error.status());
    const std::string message = withAdvice(error.what(), error.remedy());
    printDiagnostic(message + " [" + std::string(status) + "]");
    if (!json) return;
    const Json failure = Json::object({{"error", Json::object({{"status", status}, {"message", message}})}});
    static_cast<void>(service::writeAll(STDOUT_FILENO, failure.text() + "\n"));
}

Exit run(const std::vector<std::string>& words) {
    // A mistake in the arguments is reported as JSON too.
    CommonOptions options;
    noteSecretsIn(words);
    options.shared.json = std::ranges::find(words, "--json") != words.end();
    try {
        return runCommand(words, options);
    } catch (...) {
        report(currentError(), options.shared.json);
        return Exit::Failed;
    }
}

} // namespace
} // namespace h5prism::cli

int main(int count, char** words) {
    if (count == 2 && h5prism::service::isAskpass()) return h5prism::service::runAskpass(words[1]) ? 0 : 1;
    // Only this variable tells libhdf5 where the external raw storage of a virtual dataset's source lies.
    // With any other value, it would read files other than those that the engine has checked.
    setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 1);
    // With this set, c-blosc2 runs `python` to find its tuner even when it only decodes.
    unsetenv("BTUNE_TRADEOFF");
    return static_cast<int>(h5prism::cli::run({words + 1, words + count}));
}
