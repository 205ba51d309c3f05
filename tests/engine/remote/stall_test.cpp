// What other threads can do while a server does not answer.

#include "engine/core/current_job.hpp"
#include "engine/core/file_descriptor.hpp"
#include "engine/datasets/convert/read.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/values/values.hpp"
#include "engine/stream/array_internals.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstring>
#include <fstream>
#include <future>
#include <numeric>
#include <semaphore>
#include <sstream>
#include <thread>
#include <tuple>

namespace h5prism::hdf5 {
namespace {

using namespace std::chrono_literals;
using Numbers = std::vector<std::int32_t>;

/// Serves one file on loopback under any name, and holds each request back until it is let through.
class HeldServer {
public:
    explicit HeldServer(const std::string& path) : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
        std::ostringstream content;
        content << std::ifstream(path).rdbuf();
        content_ = content.str();
        sockaddr_in address{};
        address.sin_family = AF_INET;
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        socklen_t size = sizeof address;
        auto* const any = reinterpret_cast<sockaddr*>(&address);
        test::ok(bind(listener_.get(), any, size) | listen(listener_.get(), 256) |
                 getsockname(listener_.get(), any, &size));
        url = fmt::format("http://127.0.0.1:{}/f.h5", ntohs(address.sin_port));
        thread_ = std::jthread([this] {
            while (const FileDescriptor client{accept(listener_.get(), nullptr, nullptr)})
                answer(client.get());
        });
    }
    HeldServer(const HeldServer&) = delete;
    HeldServer& operator=(const HeldServer&) = delete;
    ~HeldServer() {
        shutdown(listener_.get(), SHUT_RDWR);
        allowed.release(1000);
    }

    std::string url;
    std::counting_semaphore<> asked{0};
    std::counting_semaphore<> allowed{0};
    std::atomic<bool> hasFile = true;

private:
    void answer(int client) {
        std::array<char, 4096> request{};
        if (recv(client, request.data(), request.size() - 1, 0) <= 0) return;
        char* end = nullptr;
        const std::size_t first = std::strtoul(std::strstr(request.data(), "bytes=") + 6, &end, 10);
        const std::string body = content_.substr(first, std::strtoul(end + 1, nullptr, 10) + 1 - first);
        asked.release();
        allowed.acquire();
        const std::string reply = fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Range: bytes "
                                              "{}-{}/{}\r\nContent-Length: {}\r\n\r\n{}",
                                              hasFile ? "206 Partial Content" : "404 Not Found", first,
                                              first + body.size() - 1, content_.size(), body.size(), body);
        send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
    }

    FileDescriptor listener_;
    std::string content_;
    std::jthread thread_;
};

class Stall : public testing::Test {
protected:
    void SetUp() override {
        setenv("no_proxy", "*", 1);
        std::iota(values_.begin(), values_.end(), 0);
        write(test::createFile(path_));
    }

    void write(hid_t file) const {
        // The header and the index of the last dataset lie far from the start, and so take requests of their
        // own.
        test::writeDataset(file, "/first", {values_.size()}, values_);
        test::writeDataset(file, "/group/x", {values_.size()}, values_, test::chunked({1000}));
        const test::Id creation = H5Pcreate(H5P_DATASET_CREATE);
        const test::Id space = test::makeSpace({values_.size()});
        test::ok(H5Pset_virtual(creation, space, "source.h5", "/group/x", space));
        test::writeDataset(file, "/virtual", H5T_NATIVE_INT32, {values_.size()}, nullptr, creation);
        // Each attribute continues the header in a block of its own.
        for (const char* const name : {"a", "b", "c"}) {
            test::writeAttribute(file, "/first", name, H5T_NATIVE_INT32, {100}, values_.data());
            test::writeDataset(file, std::string("/after_") + name, {values_.size()}, values_);
        }
    }

    static Numbers read(const std::string& file) { return datasets::read<std::int32_t>(file + "::/group/x"); }

    /// The server holds each request until the local file has been read.
    template <class Result>
    Result withLocalReads(Result (*readRemote)(const std::string& url), int leastStalls) const {
        HeldServer server(path_);
        auto remote = std::async(std::launch::async, readRemote, server.url);
        int stalls = 0;
        while (remote.wait_for(0s) != std::future_status::ready) {
            if (!server.asked.try_acquire_for(10ms)) continue;
            ++stalls;
            EXPECT_EQ(read(path_), values_);
            server.allowed.release();
        }
        EXPECT_GE(stalls, leastStalls);
        return remote.get();
    }

    void expectLocalReadsDuring(Numbers (*readRemote)(const std::string& url)) const {
        EXPECT_EQ(withLocalReads(readRemote, 5), values_);
    }

    test::TempFolder folder_;
    std::string path_ = folder_ / "f.h5";
    Numbers values_ = Numbers(300'000);
};

TEST_F(Stall, AtAnyRequestLeavesLocalFilesReadable) {
    expectLocalReadsDuring([](const std::string& url) { return read(url); });
}

TEST_F(Stall, InAVirtualSourceLeavesLocalFilesReadable) {
    expectLocalReadsDuring([](const std::string& url) {
        Numbers values;
        runBesideWriters({}, [&] {
            values =
                datasets::read<std::int32_t>(stream::viaLibhdf5(stream::Array::open(url + "::/virtual")));
        });
        return values;
    });
}

TEST_F(Stall, WithinAnObjectsHeaderLosesNoAttribute) {
    const auto names = [](const std::string& url) {
        return attributeNames(openHardPath(File::open(url), "/first"));
    };
    EXPECT_EQ(withLocalReads(+names, 2), (std::vector<std::string>{"a", "b", "c"}));
    const test::Id access = H5Pcreate(H5P_FILE_ACCESS);
    const test::Id creation = H5Pcreate(H5P_FILE_CREATE);
    test::ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST) |
             H5Pset_userblock(creation, 512) | H5Pset_sizes(creation, 4, 8));
    path_ = folder_ / "newer.h5";
    write(test::createFile(path_, creation, access));
    EXPECT_EQ(withLocalReads(+names, 2), (std::vector<std::string>{"a", "b", "c"}));
}

TEST_F(Stall, InAShortReadOfLibhdf5LosesNoValue) {
    const auto middle = [](const std::string& url) {
        const Located located = locate({url, "/first"}, {openHardPath(File::open(url), "/first")});
        const Values read = readValues(located, {Range{200000, 3}});
        Numbers numbers(3);
        std::memcpy(numbers.data(), read.first, 3 * sizeof numbers[0]);
        return numbers;
    };
    EXPECT_EQ(withLocalReads(+middle, 2), (Numbers{200000, 200001, 200002}));
}

TEST_F(Stall, AfterAFileIsPutInPlaceRepeatsNothing) {
    const auto countRuns = [](const std::string& url) {
        int runs = 0;
        const auto file = File::open(url);
        repeatAfterWaits(
            [&] {
                ++runs;
                confirmReads();
                const Gate gate;
                std::ignore = openHardPath(file, "/after_c");
            },
            Patience::zero());
        return runs;
    };
    HeldServer server(path_);
    server.allowed.release();
    auto runs = std::async(std::launch::async, countRuns, server.url);
    server.asked.acquire();
    server.asked.acquire();
    auto other = std::async(std::launch::async, [] { const Gate gate; });
    // Work that gave way would let the other thread in at once.
    EXPECT_EQ(other.wait_for(200ms), std::future_status::timeout);
    server.allowed.release(1000);
    EXPECT_EQ(runs.get(), 1);
}

TEST_F(Stall, AFailedOpeningIsForgottenWhenTheFileIsClosed) {
    HeldServer server(path_);
    server.allowed.release(1000);
    server.hasFile = false;
    EXPECT_TRUE(test::failsWith(Status::FileIo, "HTTP 404", [&] { return read(server.url); }));
    server.hasFile = true;
    closeFile(server.url);
    EXPECT_EQ(read(server.url), values_);
}

TEST_F(Stall, InMetadataCanBeCancelledAndSpoilsNothing) {
    HeldServer server(path_);
    const std::stop_source stop;
    auto remote = std::async(std::launch::async, [&] {
        const Job job{.stop = stop.get_token()};
        const CurrentJob current(job);
        runBesideWriters(job, [&] { read(server.url); });
    });
    server.allowed.release();
    server.asked.acquire();
    server.asked.acquire();
    std::stop_source(stop).request_stop();
    EXPECT_TRUE(test::failsWith(Status::Cancelled, "", [&] { remote.get(); }));
    server.allowed.release(1000);
    EXPECT_EQ(read(server.url), values_);
}

} // namespace
} // namespace h5prism::hdf5
