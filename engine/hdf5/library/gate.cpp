#include "engine/hdf5/library/gate.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/filters/register.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"

#include <algorithm>
#include <optional>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

namespace h5prism::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

constexpr const char* kHungHere = "libhdf5 has hung on this damaged part of the file before";

// The mutex guards all that follows it.
std::recursive_mutex mutex;
Activity unsupervised;
Activity* current = &unsupervised;
const Gate* named = nullptr;
int depth = 0;
bool hasFilters = false;
H5E_auto2_t callersPrinter = nullptr;
void* callersPrinterData = nullptr;
std::vector<Damage> damages;
/// The jobs that hold memory may need the gate before they can give it back.
std::optional<NeverWait> neverWait;

thread_local std::int32_t threadId = 0;
thread_local bool isInside = false;
std::atomic<int> waiters = 0;

std::recursive_mutex& lockedMutex() {
    if (mutex.try_lock()) return mutex;
    ++waiters;
    mutex.lock();
    --waiters;
    return mutex;
}

bool stillHolds(const Damage& damage) {
    const FileVersion now = FileVersion::of(damage.file);
    return damage.version == now || damage.version == FileVersion{now.device, now.inode};
}

void refuseIfDamaged(const std::string& file, std::string_view object, std::string_view attribute) {
    constexpr std::size_t kRecorded = sizeof Activity::object - 1;
    for (const Damage& damage : damages) {
        if (damage.object == object.substr(0, kRecorded) &&
            damage.attribute == attribute.substr(0, kRecorded) && damage.file == file && stillHolds(damage)) {
            throw damage.error();
        }
    }
}

void copyCut(std::array<char, 4096>& to, std::string_view text) {
    to.at(text.copy(to.data(), to.size() - 1)) = '\0';
}

/// The descriptions on the error stack, innermost first.
std::vector<std::string> takeErrorStack() {
    std::vector<std::string> texts;
    const auto collect = [](unsigned, const H5E_error2_t* frame, void* data) noexcept -> herr_t {
        try {
            if (frame->desc != nullptr && *frame->desc != '\0')
                static_cast<std::vector<std::string>*>(data)->emplace_back(frame->desc);
            return 0;
        } catch (...) {
            return -1;
        }
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, collect, &texts);
    H5Eclear2(H5E_DEFAULT);
    return texts;
}

} // namespace

void recordActivityIn(Activity& activity) {
    const std::scoped_lock lock(mutex);
    current = &activity;
    threadId = 0; // A forked process has another.
}

Error Damage::error() const {
    return isOnlySlow ? Error(Status::LimitExceeded, message, Remedy::WaitLonger)
                      : Error(Status::Damaged, message);
}

void markDamaged(Damage damage) {
    const std::scoped_lock lock(mutex);
    damages.push_back(std::move(damage));
}

Gate::Gate() : lock_(std::adopt_lock, lockedMutex()), outerNamed_(named) {
    step();
    if (depth++ > 0) return;
    isInside = true;
    neverWait.emplace();
    if (threadId == 0) threadId = static_cast<std::int32_t>(syscall(SYS_gettid));
    current->thread = threadId;
    H5Eget_auto2(H5E_DEFAULT, &callersPrinter, &callersPrinterData);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    if (!std::exchange(hasFilters, true)) registerFilters();
}

Gate::Gate(std::string file, std::string object, std::string attribute) : Gate() {
    throwIfInterrupted();
    refuseIfDamaged(file, object, attribute);
    file_ = std::move(file);
    object_ = std::move(object);
    attribute_ = std::move(attribute);
    named = this;
    publishSubject();
}

Gate::~Gate() {
    if (named == this) {
        named = outerNamed_;
        publishSubject();
    }
    endOfGate(depth == 1);
    if (--depth > 0) return;
    isInside = false;
    neverWait.reset();
    H5Eset_auto2(H5E_DEFAULT, callersPrinter, callersPrinterData);
    current->thread = 0;
    current->expectedBytes = 0;
}

bool isInsideGate() { return isInside; }

bool isGateWanted() { return waiters > 0; }

void Gate::publishSubject() {
    copyCut(current->file, named != nullptr ? named->file_ : std::string_view());
    copyCut(current->object, named != nullptr ? named->object_ : std::string_view());
    copyCut(current->attribute, named != nullptr ? named->attribute_ : std::string_view());
}

std::string Gate::subject() {
    if (named == nullptr) return "an HDF5 object";
    return named->object_.empty() ? named->file_ : named->file_ + "::" + named->object_;
}

void Gate::step() noexcept {
    current->address.store(kNoAddress, std::memory_order_relaxed);
    current->steps.fetch_add(1, std::memory_order_relaxed);
}

bool Gate::admitRead(const std::string& file, std::uint64_t address, std::uint64_t bytes) noexcept {
    step();
    if (current->expectedBytes == 0)
        current->largestMetadata = std::max(current->largestMetadata.load(), bytes);
    if (named != nullptr && named->file_ == file) current->address = address;
    const bool hung = std::ranges::any_of(damages, [&](const Damage& damage) {
        return damage.address == address && damage.file == file && damage.version == FileVersion::of(file);
    });
    if (hung)
        H5Epush2(H5E_DEFAULT, __FILE__, "gate", __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, kHungHere);
    return !hung;
}

void Gate::expectBytes(std::uint64_t bytes) noexcept {
    current->expectedBytes = std::max<std::uint64_t>(bytes, 1);
}

bool Gate::isReadingValues() noexcept { return current->expectedBytes != 0; }

Handle::~Handle() {
    if (!valid()) return;
    const Gate gate;
    H5Idec_ref(id_);
}

Handle Handle::share(std::int64_t id) {
    const Gate gate;
    check(H5Iinc_ref(id), Status::InvalidArgument, "hold");
    return Handle(id);
}

void fail(Status status, std::string_view action) {
    const std::vector<std::string> texts = takeErrorStack();
    throwIfServerFailed();
    // Below this text lie only the folders in which libhdf5 looked for a plugin.
    const auto filter = std::ranges::find_if(
        texts, [](const std::string& text) { return text.starts_with("required filter"); });
    std::string cause = texts.empty() ? "libhdf5 gave no reason" : texts.front();
    if (filter != texts.end()) {
        status = Status::MissingFilter;
        cause = *filter;
    }
    if (cause == kHungHere) status = Status::Damaged;
    if (!H5PRISM_HDF5_HAS_COMPLEX && cause == "bad version number for datatype message") {
        cause += ". Its type may need a newer HDF5 than this build's " H5_PACKAGE_VERSION;
    }
    throw Error(status, "Cannot " + std::string(action) + " " + Gate::subject() + ": " + cause);
}

} // namespace h5prism::hdf5
