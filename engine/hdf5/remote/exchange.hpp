#pragma once

#include "engine/hdf5/remote/curl_library.hpp"
#include "engine/hdf5/remote/transfer.hpp"

namespace h5prism::hdf5 {

/// One HTTP request for what a transfer still lacks, and what follows from its answer.
class Exchange {
public:
    enum class Outcome : std::uint8_t { Complete, Again, Throttled };

    /// The transfer must outlive it. Throws AllocationFailed.
    explicit Exchange(Transfer& transfer);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange() = default;

    [[nodiscard]] CURL* handle() const { return handle_.get(); }
    /// Call it when libcurl has finished. Unless the transfer is complete, this sets where and when it goes
    /// on. Throws the error with which it fails.
    [[nodiscard]] Outcome conclude(CURLcode result);

private:
    /// Where the body of the answer goes.
    enum class Body : std::uint8_t { Undecided, Range, WholeFile, ErrorText, Unwanted };

    template <class Value>
    void set(CURLoption option, Value value) {
        (curl().easy_setopt)(handle(), option, value);
    }
    template <class Value>
    [[nodiscard]] Value info(CURLINFO what) const {
        Value value{};
        (curl().easy_getinfo)(handle(), what, &value);
        return value;
    }
    void addHeader(const std::string& line);
    void addCredentials();
    [[nodiscard]] std::string header(const char* name) const;

    static std::size_t onBytes(char* data, std::size_t itemBytes, std::size_t items, void* self) noexcept;
    static std::size_t onHeader(char* line, std::size_t itemBytes, std::size_t items, void* self) noexcept;
    /// Checks the headers, before any byte of the body is taken.
    [[nodiscard]] Body admit();
    [[nodiscard]] bool take(std::string_view bytes);

    [[nodiscard]] Outcome concludeStatus(long status);
    [[nodiscard]] Outcome concludeFailure(CURLcode result);
    [[nodiscard]] bool movesToRegion();
    [[nodiscard]] Outcome goTo(const std::string& address);
    void waitOrGiveUp(const std::string& cause, int mostFailures);
    [[nodiscard]] Error failure(const std::string& cause) const;
    [[nodiscard]] Error changed() const;

    Transfer& transfer_;
    Route& route_;
    const std::string address_;
    const std::uint64_t receivedBefore_;
    std::string region_;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_;
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_;
    /// libcurl may report success for an answer that was cut within its headers.
    bool hasAllHeaders_ = false;
    Body body_ = Body::Undecided;
    std::string errorText_;
    std::exception_ptr thrown_;
};

} // namespace h5prism::hdf5
