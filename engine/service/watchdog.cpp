#include "engine/service/watchdog.hpp"

#include "engine/hdf5/file/superblock.hpp"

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
#include <sstream>

namespace h5prism::service {
namespace {

/// A call gets extra time for its data at this rate. Every filter, and reading metadata, is faster.
constexpr double kSlowestBytesPerSecond = 4e6;
constexpr int kCrashedInsideLibrary = 86;

// The worker's signal handler reads these.
const hdf5::Activity* watchedActivity = nullptr;
std::array<struct sigaction, NSIG> earlierActions;

void onCrash(int signal) {
    // No core dump: that of a large process takes longer than the user would wait.
    if (watchedActivity->thread == syscall(SYS_gettid)) _exit(kCrashedInsideLibrary);
    sigaction(signal, &earlierActions[signal], nullptr);
    raise(signal);
}

struct ThreadState {
    bool ready = false; ///< It runs, or waits for a core.
    double cpuSeconds = 0;
};

std::optional<ThreadState> stateOf(pid_t process, pid_t thread) {
    constexpr int kFieldsBetween = 10;
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/task/{}/stat", process, thread)), line, '\0');
    std::istringstream fields(line.substr(line.rfind(')') + 1)); // The name may hold any character.
    char state = 0;
    fields >> state;
    for (int field = 0; field < kFieldsBetween; ++field) fields >> line;
    double userTicks = 0;
    double systemTicks = 0;
    if (!(fields >> userTicks >> systemTicks)) return std::nullopt;
    return ThreadState{state == 'R', (userTicks + systemTicks) / static_cast<double>(sysconf(_SC_CLK_TCK))};
}

/// Whether the read at `address` was of a global heap, which holds strings, with an object of no length in
/// it. libhdf5 steps from object to object by their lengths, and so stays on that one for ever.
bool readsEndlessHeap(const std::string& file, std::uint64_t address) try {
    constexpr std::uint64_t kFirstReadBytes = 4096, kHeaderBytes = 16;
    const std::shared_ptr<const hdf5::ByteSource> bytes = hdf5::openLocalFile(file);
    for (const std::uint64_t start : {address, address - kFirstReadBytes}) {
        const std::string heap = bytes->textAt(start, kHeaderBytes);
        if (!heap.starts_with("GCOL")) continue;
        for (std::uint64_t at = kHeaderBytes; at + kHeaderBytes <= hdf5::numberAt(heap, 8);) {
            const std::string object = bytes->textAt(start + at, kHeaderBytes);
            const std::uint64_t size = hdf5::numberAt(object, 8);
            const bool isFreeSpace = hdf5::numberAt(object, 0, 2) == 0;
            const std::uint64_t length = isFreeSpace ? size : kHeaderBytes + (size + 7) / 8 * 8;
            if (length == 0) return true;
            if (__builtin_add_overflow(at, length, &at)) return true; // It leads back to an earlier object.
        }
    }
    return false;
} catch (const Error&) {
    return false; // The file is gone.
}

/// Reads a name from shared memory, where a crash may have overwritten its terminating zero.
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
    for (const hdf5::Damage& damage : damages_) hdf5::markDamaged(damage);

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

Watchdog::Finding Watchdog::examine(pid_t worker, double slowSeconds, double waitSeconds) {
    const double elapsed = std::exchange(sinceExamined_, {}).seconds();
    const Stall now{activity_->thread, activity_->steps};
    if (now.thread == 0 || now.thread != stall_.thread || now.steps != stall_.steps) {
        stall_ = now;
        return Finding::None;
    }
    const std::optional<ThreadState> state = stateOf(worker, now.thread);
    if (!state) return Finding::None;
    if (!stall_.cpuSecondsAtStart) stall_.cpuSecondsAtStart = state->cpuSeconds;
    if (state->ready && !stall_.version) stall_.version = FileVersion::of(textOf(activity_->file));
    stall_.cpuSeconds = state->cpuSeconds - *stall_.cpuSecondsAtStart;
    if (state->ready) stall_.readySeconds += elapsed;
    if (stall_.cpuSeconds > slowSeconds / 4 && !std::exchange(stall_.wasSearchedForLoop, true) &&
        activity_->address != hdf5::kNoAddress &&
        readsEndlessHeap(textOf(activity_->file), activity_->address))
        return Finding::Hung;

    const double allowance =
        static_cast<double>(activity_->expectedBytes + activity_->largestMetadata) / kSlowestBytesPerSecond;
    if (stall_.cpuSeconds > waitSeconds + allowance) return Finding::TooSlow;
    return stall_.readySeconds > slowSeconds + allowance ? Finding::Slow : Finding::None;
}

std::string Watchdog::subject() const {
    std::string subject = textOf(activity_->file);
    if (subject.empty()) return "A file";
    if (activity_->object[0] != '\0') subject += "::" + textOf(activity_->object);
    if (activity_->attribute[0] == '\0') return subject;
    return "The attribute '" + textOf(activity_->attribute) + "' of " + subject;
}

bool Watchdog::crashed(int status) {
    return WIFEXITED(status) && WEXITSTATUS(status) == kCrashedInsideLibrary;
}

Error Watchdog::blame(Fault fault) {
    const bool isOnlySlow = fault == Fault::Slowness;
    const std::string did = isOnlySlow ? fmt::format("was stopped after {:.1f} s", stall_.cpuSeconds)
                            : fault == Fault::Hang ? "hung"
                                                   : "crashed";
    if (activity_->file[0] == '\0')
        return {Status::EngineStopped, "libhdf5 " + did + "; a file may be damaged"};

    hdf5::Damage damage{textOf(activity_->file), textOf(activity_->object), textOf(activity_->attribute),
                        subject() + (isOnlySlow ? " is slow to read: libhdf5 " + did
                                                : " is damaged: libhdf5 " + did + " while reading it")};
    damage.isOnlySlow = isOnlySlow;
    // Only a hang bars the address too. A crash costs no waiting, so other objects that use it may be tried.
    if (fault == Fault::Hang) damage.address = activity_->address;
    if (fault != Fault::Crash) damage.version = stall_.version.value_or(damage.version);
    const auto hasSameSubject = [&](const hdf5::Damage& old) {
        return std::tie(old.file, old.object, old.attribute) ==
               std::tie(damage.file, damage.object, damage.attribute);
    };
    // A file that changed during the call may have been mended, and gets one more try. One that a program
    // keeps writing would be tried for ever, so it is refused by its device and inode alone.
    if (damage.version != FileVersion::of(damage.file) && std::ranges::any_of(damages_, hasSameSubject))
        damage.version = {damage.version.device, damage.version.inode};
    const bool known = std::ranges::any_of(damages_, [&](const hdf5::Damage& old) {
        return hasSameSubject(old) && old.address == damage.address && old.version == damage.version;
    });
    if (!known) damages_.push_back(damage);
    return known ? Error(Status::EngineStopped, damage.message) : damage.error();
}

} // namespace h5prism::service
