#include "app/cli/commands.hpp"
#include "app/cli/program.hpp"
#include "engine/service/ssh/askpass.hpp"

int main(int count, char** arguments) {
    using namespace h5prism::cli;
    if (count == 2 && h5prism::service::isAskpass())
        return h5prism::service::runAskpass(arguments[1]) ? 0 : 1;
    const std::vector<std::string> words(arguments + 1, arguments + count);
    prepareProcess(words);
    CommonOptions options;
    options.shared.json = asksForJson(words);
    try {
        return static_cast<int>(runCommand(words, options));
    } catch (...) {
        report(h5prism::currentError(), options.shared.json);
        return static_cast<int>(Exit::Failed);
    }
}
