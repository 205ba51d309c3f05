#pragma once

#include "engine/core/error.hpp"
#include "engine/core/file_version.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace h5prism::hdf5 {

inline constexpr std::uint64_t kNoAddress = UINT64_MAX;

/// What libhdf5 is doing. It holds no pointers, so it can lie in memory shared with a supervisor.
/// A call hangs if `thread` burns CPU while `steps` stands still.
struct Activity {
    /// The id of the thread that is inside the gate; 0 if none is.
    std::atomic<std::int32_t> thread{0};
    /// Grows with each entry into the gate, each checked call and each read from disk.
    std::atomic<std::uint64_t> steps{0};
    /// Where in `file` the last step read, if it did.
    std::atomic<std::uint64_t> address{kNoAddress};
    /// How many bytes the current call may decode between two steps without being taken for hung.
    std::atomic<std::uint64_t> expectedBytes{0};
    /// The largest single read of metadata so far, such as the mappings of a virtual dataset. Any later call
    /// may have to go through as many bytes.
    std::atomic<std::uint64_t> largestMetadata{0};
    /// Each ends with a zero byte, and is cut to fit. `object` is empty while a file is being opened.
    std::array<char, 4096> file{};
    std::array<char, 4096> object{};
    std::array<char, 4096> attribute{};
};

/// From now on the gate records into `activity`, which must outlive all reading.
void recordActivityIn(Activity& activity);

/// What libhdf5 hung, crashed or took too long on, named as an Activity had it.
struct Damage {
    std::string file;
    std::string object;
    std::string attribute;
    std::string message;
    /// What it read just before it hung. Many objects may lead there, as to a heap of strings.
    std::uint64_t address = kNoAddress;
    /// If the version has only a device and an inode, the object is refused however the file changes.
    FileVersion version = FileVersion::of(file);
    /// Nothing shows that it is damaged: libhdf5 was stopped when the time was up.
    bool isOnlySlow = false;

    /// Damaged, or LimitExceeded if it is only slow.
    [[nodiscard]] Error error() const;
};

/// Until that file changes, a gate that names this subject throws its error, and a read
/// at its address fails.
void markDamaged(Damage damage);

/// Every libhdf5 call is made while one of these lives. It admits one thread, which may nest them,
/// and keeps libhdf5 from printing.
class Gate {
public:
    Gate();
    /// Errors, crashes and hangs inside are blamed on this object.
    Gate(std::string file, std::string object, std::string attribute = {});
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate();

    /// Inside the gate: "file::object" of the innermost gate that names one.
    [[nodiscard]] static std::string subject();
    /// Inside the gate: a sign of life from a long call.
    static void step() noexcept;
    /// Inside the gate: counts a read as a step. Returns false, with the cause on libhdf5's error stack, if
    /// libhdf5 has hung on what lies there.
    [[nodiscard]] static bool admitRead(const std::string& file, std::uint64_t address,
                                        std::uint64_t bytes) noexcept;
    /// Inside the gate: says that all reads until it is left are of values, and that a call may decode this
    /// many bytes without a step.
    static void expectBytes(std::uint64_t bytes) noexcept;
    /// Inside the gate: whether `expectBytes` was called since it was entered.
    [[nodiscard]] static bool isReadingValues() noexcept;

private:
    static void publishSubject();

    std::scoped_lock<std::recursive_mutex> lock_;
    std::string file_;
    std::string object_;
    std::string attribute_;
    const Gate* outerNamed_;
};

/// Owns an HDF5 id, and closes it inside the gate. Never give it a predefined id.
class Handle {
public:
    Handle() = default;
    explicit Handle(std::int64_t id) noexcept : id_(id) {}
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle();

    /// Another owner of the same id.
    [[nodiscard]] static Handle share(std::int64_t id);

    [[nodiscard]] std::int64_t get() const noexcept { return id_; }
    [[nodiscard]] std::int64_t release() noexcept { return std::exchange(id_, -1); }
    [[nodiscard]] bool valid() const noexcept { return id_ > 0; }

private:
    std::int64_t id_ = -1;
};

/// Right after a failed call: throws "Cannot `action` file::object: HDF5's own text".
[[noreturn]] void fail(Status status, std::string_view action);

/// Returns a call's result unless it is negative.
template <class Result>
Result check(Result result, Status status = Status::ReadFailed, std::string_view action = "read") {
    if (result < 0) fail(status, action);
    Gate::step();
    return result;
}

/// Checks and owns the id that a call returned.
[[nodiscard]] inline Handle own(std::int64_t id, Status status = Status::ReadFailed,
                                std::string_view action = "read") {
    return Handle(check(id, status, action));
}

/// The text of a `get(buffer, size)` that returns its length, and is first asked with no buffer.
template <class Get>
[[nodiscard]] std::string fetchText(const Get& get) {
    std::string text(static_cast<std::size_t>(check(get(nullptr, 0))) + 1, '\0');
    check(get(text.data(), text.size()));
    return text.substr(0, text.find('\0'));
}

} // namespace h5prism::hdf5
