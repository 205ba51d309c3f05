// Each accident here really happens: to a child process, on a disk of its own, or by a second writer.

#include "engine/core/file_descriptor.hpp"
#include "engine/datasets/convert/write.hpp"
#include "engine/service/delivery.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <random>
#include <set>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

constexpr int kNotAllowed = 77; // A child's exit status where the system forbids what it needs.

std::string contentOf(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::set<std::string> namesIn(const fs::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
    return names;
}

/// Starts `body` in a child, which exits with its result, or with 1 if an expectation failed.
pid_t startChild(const std::function<int()>& body) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child != 0) return child;
    int status = 1;
    EXPECT_NO_THROW(status = body());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : status);
}

int runInChild(const std::function<int()>& body) {
    int status = 0;
    waitpid(startChild(body), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

enum class Fate { Killed, Finished, NotTraced };

/// Runs `body` in a child that is killed as it enters its system call number `call`.
Fate killAtSystemCall(int call, const std::function<void()>& body) {
    const pid_t child = startChild([&] {
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) return kNotAllowed;
        raise(SIGSTOP);
        body();
        return 0;
    });
    int status = 0;
    waitpid(child, &status, 0);
    if (!WIFSTOPPED(status)) return Fate::NotTraced;
    for (int stop = 0; stop <= 2 * call; ++stop) { // It stops on the way in and on the way out.
        ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
        waitpid(child, &status, 0);
        if (WIFSTOPPED(status)) continue;
        EXPECT_EQ(status, 0);
        return Fate::Finished;
    }
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    return Fate::Killed;
}

/// Lets this process, which must have one thread, mount disks that no other sees.
bool enterOwnMounts() {
    const std::string user = "0 " + std::to_string(getuid()) + " 1";
    const std::string group = "0 " + std::to_string(getgid()) + " 1";
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user;
    std::ofstream("/proc/self/gid_map") << group;
    return true;
}

class SafeWrite : public testing::Test {
protected:
    SafeWrite() {
        std::mt19937 random(7);
        for (std::int32_t& value : values) value = static_cast<std::int32_t>(random());
    }

    void makeOldFile() {
        writeDataset<std::int32_t>(createFile(out), "/old", {3}, {1, 2, 3});
        old = contentOf(out);
    }
    void write(const std::string& path = "/new", bool replace = false,
               Compression compression = Compression::None, const Job& job = {}) const {
        const WriteOptions options{.compression = compression,
                                   .chunk = compression == Compression::None ? Extents{} : Extents{2500}};
        datasets::write(datasets::asTensor(values, {values.size()}), {out, path, replace, "the command"},
                        options, job);
    }

    [[nodiscard]] bool isAsItWas() const { return old.empty() ? !fs::exists(out) : contentOf(out) == old; }
    void expectComplete(const std::string& path = "/new") const {
        EXPECT_TRUE(readDataset<std::int32_t>(out, path) == values);
        if (old.empty()) return;
        EXPECT_THAT(readDataset<std::int32_t>(out, "/old"), ElementsAre(1, 2, 3));
    }
    /// True if the write failed for a lack of room.
    [[nodiscard]] bool writeOrLoseNothing(Compression compression) const {
        const std::set<std::string> before = namesIn(folder.path());
        try {
            write("/new", false, compression);
        } catch (const Error& error) {
            EXPECT_EQ(error.status(), Status::WriteFailed) << error.what();
            EXPECT_TRUE(isAsItWas());
            EXPECT_EQ(namesIn(folder.path()), before);
            return true;
        }
        expectComplete();
        return false;
    }

    using WriteOptions = datasets::WriteOptions;

    TempFolder folder;
    std::string out = folder / "out.h5";
    std::string old;
    std::vector<std::int32_t> values = std::vector<std::int32_t>(10'000);
};

TEST_F(SafeWrite, AKillAtAnySystemCallLeavesTheFileAsItWasOrComplete) {
    const bool hasNamelessFiles(FileDescriptor(open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600)));
    for (const bool exists : {false, true}) {
        int strays = 0;
        for (const Compression compression : {Compression::None, Compression::Gzip}) {
            int untouched = 0;
            int complete = 0;
            for (Fate fate = Fate::Killed; fate == Fate::Killed;) {
                for (const std::string& name : namesIn(folder.path())) fs::remove(folder / name);
                if (exists) makeOldFile();
                fate = killAtSystemCall(untouched + complete, [&] { write("/new", false, compression); });
                if (fate == Fate::NotTraced)
                    GTEST_SKIP() << "This system does not let a test trace its child";
                if (isAsItWas()) {
                    ++untouched;
                } else {
                    expectComplete();
                    ++complete;
                }
                if (namesIn(folder.path()).size() == (fs::exists(out) ? 1 : 0) || !hasNamelessFiles) continue;
                ++strays;
                // In a child, as the first write of a process makes more system calls than later ones.
                runInChild([&] {
                    write("/next");
                    return 0;
                });
                EXPECT_THAT(namesIn(folder.path()), ElementsAre("out.h5"));
            }
            EXPECT_GT(untouched, 15);
            EXPECT_GT(complete, 1);
        }
        // Only between the link and the rename does the new file have a name of its own. The kills of one
        // round can miss that moment, since waiting for other threads takes a varying number of calls.
        EXPECT_EQ(strays > 0, exists && hasNamelessFiles);
    }
}

TEST_F(SafeWrite, ADiskThatFillsAtAnyPointLosesNothing) {
    const int status = runInChild([&] {
        if (!enterOwnMounts()) return kNotAllowed;
        for (const Compression compression : {Compression::None, Compression::Gzip}) {
            bool failed = true;
            int kibibytes = 4;
            for (; failed && kibibytes < 200; kibibytes += 4) {
                const std::string size = "size=" + std::to_string(kibibytes) + "k";
                if (mount("tmpfs", folder.path().c_str(), "tmpfs", 0, size.c_str()) != 0) return kNotAllowed;
                makeOldFile();
                failed = writeOrLoseNothing(compression);
            }
            EXPECT_FALSE(failed);
            EXPECT_GT(kibibytes, 40);
        }
        return 0;
    });
    if (status == kNotAllowed) GTEST_SKIP() << "This system does not let a test mount a disk of its own";
    EXPECT_EQ(status, 0);
}

TEST_F(SafeWrite, AWriteThatFailsAtAnyOffsetLosesNothing) {
    makeOldFile();
    EXPECT_EQ(runInChild([&] {
                  signal(SIGXFSZ, SIG_IGN);
                  rlimit limit{0, RLIM_INFINITY};
                  do {
                      limit.rlim_cur += 331;
                      setrlimit(RLIMIT_FSIZE, &limit);
                  } while (writeOrLoseNothing(Compression::Gzip) && limit.rlim_cur < 100'000);
                  return limit.rlim_cur > 40'000 && limit.rlim_cur < 100'000 ? 0 : 1;
              }),
              0);
}

TEST_F(SafeWrite, RefusesAResultLargerThanTheDiskBeforeAnyWork) {
    EXPECT_TRUE(failsWith(Status::WriteFailed, "disk space",
                          [&] { hdf5::Writer({out, "/x"}, {.bytes = 1ULL << 60}); }));
    EXPECT_TRUE(namesIn(folder.path()).empty());
}

TEST_F(SafeWrite, ACancelLosesNothing) {
    makeOldFile();
    std::stop_source stop;
    const Job job{.stop = stop.get_token(), .onProgress = [&](Progress) { stop.request_stop(); }};
    EXPECT_TRUE(failsWith(Status::Cancelled, "", [&] { write("/new", false, Compression::None, job); }));
    EXPECT_TRUE(isAsItWas());
    EXPECT_THAT(namesIn(folder.path()), ElementsAre("out.h5"));
}

TEST_F(SafeWrite, ReplacesOnlyWhatItIsToldTo) {
    makeOldFile();
    write("/group/new");
    const std::string before = contentOf(out);
    EXPECT_TRUE(failsWith(Status::AlreadyExists, Remedy::Replace, [&] { write("//group/./new"); }));
    EXPECT_TRUE(failsWith(Status::AlreadyExists, "members", [&] { write("/group", true); }));
    EXPECT_TRUE(failsWith(Status::WrongObjectKind, "/old is not a group", [&] { write("/old/x", true); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "names no dataset", [&] { write("/.", true); }));
    EXPECT_EQ(contentOf(out), before);
    values[0] = 42;
    write("/group/new", true);
    expectComplete("/group/new");
}

TEST_F(SafeWrite, KeepsAUserBlockAndTheRootsAttributesWhenTheOnlyObjectIsReplaced) {
    {
        const Id creation = H5Pcreate(H5P_FILE_CREATE);
        ok(H5Pset_userblock(creation, 512));
        const Id file = createFile(out, creation);
        writeDataset<float>(file, "/new", {1}, {1});
        writeAttribute(file, "/", "version", H5T_NATIVE_INT32, {}, values.data());
    }
    std::fstream(out, std::ios::in | std::ios::out) << "MATLAB 7.3";
    write("/new", true);
    expectComplete();
    EXPECT_TRUE(contentOf(out).starts_with("MATLAB 7.3"));
    EXPECT_GT(H5Aexists(Id(H5Fopen(out.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), "version"), 0);
}

TEST_F(SafeWrite, NeverWritesThroughALinkIntoAnotherFile) {
    const std::string other = folder / "other.h5";
    writeDataset<float>(createFile(other), "/g/x", {1}, {1});
    const std::string before = contentOf(other);
    {
        const Id file = createFile(out);
        ok(H5Lcreate_external(other.c_str(), "/g", file, "outside", H5P_DEFAULT, H5P_DEFAULT));
        ok(H5Lcreate_soft("/outside", file, "soft", H5P_DEFAULT, H5P_DEFAULT));
    }
    EXPECT_TRUE(failsWith(Status::NotAllowed, "another file", [&] { write("/outside/x", true); }));
    EXPECT_TRUE(failsWith(Status::NotAllowed, "another file", [&] { write("/soft/y"); }));
    write("/outside", true);
    expectComplete("/outside");
    EXPECT_EQ(contentOf(other), before);
}

TEST_F(SafeWrite, RefusesWhatIsNotAnHdf5File) {
    std::ofstream(out) << "notes that matter";
    EXPECT_TRUE(failsWith(Status::NotHdf5, "out.h5", [&] { write("/new", true); }));
    EXPECT_EQ(contentOf(out), "notes that matter");
    out = folder / "pipe";
    ASSERT_EQ(mkfifo(out.c_str(), 0600), 0);
    EXPECT_TRUE(failsWith(Status::FileIo, "not an ordinary file", [&] { write(); }));
    out = folder / "missing/out.h5";
    EXPECT_TRUE(failsWith(Status::FileIo, "No such file", [&] { write(); }));
}

TEST_F(SafeWrite, KeepsPermissionsAndSymbolicLinks) {
    makeOldFile();
    const fs::perms mode = fs::perms::owner_all | fs::perms::group_read;
    fs::permissions(out, mode);
    const std::string real = std::exchange(out, folder / "link.h5");
    fs::create_symlink("out.h5", out);
    write();
    EXPECT_TRUE(fs::is_symlink(out));
    EXPECT_EQ(fs::status(real).permissions(), mode);
    expectComplete();

    fs::remove(real);
    write();
    EXPECT_TRUE(fs::is_symlink(out) && fs::exists(real));
}

TEST_F(SafeWrite, RefusesAFileThatMayNotBeWritten) {
    makeOldFile();
    fs::permissions(folder.path(), fs::perms::all);
    fs::permissions(out, fs::perms::owner_read | fs::perms::others_read);
    EXPECT_EQ(runInChild([&] {
                  constexpr uid_t kNobody = 65534;
                  if (getuid() == 0 && setuid(kNobody) != 0) return 1;
                  EXPECT_TRUE(failsWith(Status::FileIo, "Permission denied", [&] { write(); }));
                  return 0;
              }),
              0);
    EXPECT_TRUE(isAsItWas());
}

TEST_F(SafeWrite, RefusesADestinationThatAnotherWriterHolds) {
    {
        const hdf5::Writer ours({out, "/first"});
        EXPECT_TRUE(failsWith(Status::FileInUse, "another h5prism job", [&] { write(); }));
    }
    makeOldFile();
    {
        const Id theirs = H5Fopen(out.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
        EXPECT_TRUE(failsWith(Status::FileInUse, "another program", [&] { write(); }));
    }
    {
        const FileDescriptor withoutLock(open(out.c_str(), O_RDWR));
        EXPECT_TRUE(failsWith(Status::FileInUse, "another program", [&] { write(); }));
    }
    const Id reader = H5Fopen(out.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    write();
    expectComplete();
}

TEST_F(SafeWrite, GivesWayToAWriterThatComesLater) {
    for (const std::int32_t value : {1, 2}) { // To a new file, then to an existing one.
        hdf5::Writer ours({out, "/new"});
        writeDataset(createFile(out), "/theirs", {std::uint64_t(value)},
                     std::vector<std::int32_t>(value, value));
        EXPECT_TRUE(failsWith(Status::FileChanged, "meanwhile", [&] { ours.commit(); }));
        EXPECT_THAT(readDataset<std::int32_t>(out, "/theirs"), testing::Each(value));
    }
}

TEST_F(SafeWrite, RefusesABoxThatCutsAChunkOrHasAnotherType) {
    hdf5::Writer writer({out, "/x"});
    hdf5::DatasetWriter& dataset =
        writer.createDataset("", {.dtype = DType::Int32, .extents = {10}, .chunk = {4}});
    EXPECT_TRUE(failsWith(Status::BadCoordinates, "chunks",
                          [&] { dataset.write({2}, datasets::asTensor(values, {4})); }));
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "int32",
                          [&] { dataset.write({0}, datasets::asTensor(std::array{1.0}, {1})); }));
}

TEST_F(SafeWrite, DeliversResultsToAFileOrWholeOrAbridged) {
    std::vector<HostTensor> tensors;
    const auto numbers = tensors.emplace_back(DType::Int32, Extents{2, 1000}).values<std::int32_t>();
    std::iota(numbers.begin(), numbers.end(), 0);
    const auto deliver = [&](const protocol::Output& output) {
        return service::Delivery(output, {{"axis0", DType::Int32, {2, 1000}}}, {}).deliver(tensors).at(0);
    };
    EXPECT_EQ(deliver({.abridge = false}).values.size(), 8000U);
    const protocol::ResultArray abridged = deliver({});
    const auto* edges = reinterpret_cast<const std::int32_t*>(abridged.values.data());
    EXPECT_THAT(std::vector(edges, edges + abridged.values.size() / 4),
                ElementsAre(0, 1, 2, 997, 998, 999, 1000, 1001, 1002, 1997, 1998, 1999));

    write("/sums");
    EXPECT_TRUE(
        failsWith(Status::AlreadyExists, "/sums", [&] { return deliver({Destination{out, "/sums"}}); }));
    EXPECT_EQ(deliver({Destination{out, "/sums", true}}).writtenTo, (Source{out, "/sums/axis0"}));
    EXPECT_EQ(readDataset<std::int32_t>(out, "/sums/axis0").back(), 1999);
    EXPECT_TRUE(failsWith(Status::LimitExceeded, Remedy::WriteToFile, [&] {
        service::Delivery({.abridge = false}, {{"", DType::Int8, {1'000'001}}}, {});
    }));
}

} // namespace
} // namespace h5prism::test
