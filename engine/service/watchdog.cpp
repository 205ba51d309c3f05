#include "engine/service/watchdog.hpp"

#include <fmt/format.h>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <new>
#include <span>

namespace h5prism::service {
namespace {

/// Slower than any filter decodes.
constexpr double kSlowestBytesPerSecond = 4e6;
constexpr int kCrashedInsideLibrary = 86;

// For the signal handler, in the worker.
const hdf5::Activity* watchedActivity = nullptr;
std::array<struct sigaction, NSIG> earlierActions;

void onCrash(int signal) {
    // No core dump: that of a large process takes longer than the user would wait.
    if (watchedActivity->thread == syscall(SYS_gettid)) _exit(kCrashedInsideLibrary);
    sigaction(signal, &earlierActions[signal], nullptr);
    raise(signal);
}

std::optional<double> cpuSeconds(pid_t process, pid_t thread) {
    constexpr int kFieldsBeforeTimes = 11; // After the program's name, which may hold any character.
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/task/{}/stat", process, thread)), line, '\0');
    std::size_t at = line.rfind(')');
    for (int field = 0; field <= kFieldsBeforeTimes && at != std::string::npos; ++field)
        at = line.find(' ', at + 1);
    if (at == std::string::npos) return std::nullopt;
    char* rest = nullptr;
    const double userTicks = std::strtod(&line[at], &rest);
    return (userTicks + std::strtod(rest, nullptr)) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

/// A crash may have overwritten the zero at its end.
std::string textOf(std::span<const char> name) { return {name.data(), strnlen(name.data(), name.size())}; }

} // namespace

Watchdog::Watchdog() {
    void* const memory =
        mmap(nullptr, sizeof(hdf5::Activity), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw systemError(Status::AllocationFailed, "Cannot share memory with the engine");
    activity_ = new (memory) hdf5::Activity;
}

Watchdog::~Watchdog() { munmap(activity_, sizeof *activity_); }

void Watchdog::attach() const {
    hdf5::recordActivityIn(*new (activity_) hdf5::Activity);
    for (const Damage& damage : damages_) {
        if (damage.version != FileVersion::of(damage.file)) continue;
        hdf5::markDamaged(damage.file, damage.object, damage.attribute, damage.message);
    }

    watchedActivity = activity_;
    struct sigaction action{};
    action.sa_handler = onCrash;
    action.sa_flags = SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
        sigaction(signal, &action, &earlierActions.at(signal));
    }
}

void Watchdog::prepareThread() {
    struct SignalStack {
        std::vector<char> bytes = std::vector<char>(64U << 10);
        stack_t earlier{};

        SignalStack() {
            const stack_t stack{bytes.data(), 0, bytes.size()};
            sigaltstack(&stack, &earlier);
        }
        ~SignalStack() { sigaltstack(&earlier, nullptr); }
    };
    thread_local const SignalStack stack;
}

bool Watchdog::hangs(pid_t worker, double patience) {
    const Standstill now{activity_->thread, activity_->steps};
    if (now.thread == 0 || now.thread != standstill_.thread || now.steps != standstill_.steps) {
        standstill_ = now;
        return false;
    }
    const std::optional<double> seconds = cpuSeconds(worker, now.thread);
    if (!standstill_.cpuSecondsAtStart) standstill_.cpuSecondsAtStart = seconds;
    const double allowed = patience + static_cast<double>(activity_->expectedBytes) / kSlowestBytesPerSecond;
    return seconds && *seconds - *standstill_.cpuSecondsAtStart > allowed;
}

bool Watchdog::crashed(int status) {
    return WIFEXITED(status) && WEXITSTATUS(status) == kCrashedInsideLibrary;
}

Error Watchdog::blame(const std::string& did) {
    Damage damage{textOf(activity_->file), textOf(activity_->object), textOf(activity_->attribute)};
    if (damage.file.empty()) return {Status::EngineStopped, "libhdf5 " + did + "; a file may be damaged"};

    std::string subject = damage.object.empty() ? damage.file : damage.file + "::" + damage.object;
    if (!damage.attribute.empty()) subject = "The attribute '" + damage.attribute + "' of " + subject;
    damage.message = subject + " is damaged: libhdf5 " + did + " while reading it";
    damage.version = FileVersion::of(damage.file);
    const bool known = std::ranges::any_of(damages_, [&](const Damage& other) {
        return other.message == damage.message && other.version == damage.version;
    });
    if (!known) damages_.push_back(damage);
    return {known ? Status::EngineStopped : Status::Damaged, damage.message};
}

} // namespace h5prism::service
