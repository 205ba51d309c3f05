#include "engine/protocol/command_line.hpp"
#include "engine/protocol/frame.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/protocol/scratch.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

namespace h5prism::protocol {
namespace {

using test::failsWith;

std::vector<Frame> readFrames(std::string_view bytes, std::size_t piece) {
    std::vector<Frame> frames;
    for (FrameReader reader; !bytes.empty();) {
        const std::span<char> space = reader.space();
        const std::size_t count = bytes.copy(space.data(), std::min(piece, space.size()));
        bytes.remove_prefix(count);
        if (std::optional<Frame> frame = reader.advance(count)) frames.push_back(std::move(*frame));
    }
    return frames;
}

TEST(Frames, ArriveWholeHoweverTheStreamIsCut) {
    const std::vector<Frame> sent{{FrameKind::Request, 1, "abc"},
                                  {FrameKind::Cancel, 1ULL << 40},
                                  {FrameKind::Reply, 3, std::string(100, '\0')}};
    std::string stream;
    for (const Frame& frame : sent) stream += frame.header() + frame.payload;
    for (const std::size_t piece : {1, 5, 16, 17, 1000}) {
        const std::vector<Frame> got = readFrames(stream, piece);
        ASSERT_EQ(got.size(), sent.size());
        for (std::size_t index = 0; index < sent.size(); ++index) {
            EXPECT_EQ(got[index].kind, sent[index].kind);
            EXPECT_EQ(got[index].id, sent[index].id);
            EXPECT_EQ(got[index].payload, sent[index].payload);
        }
    }
}

TEST(Frames, ABadHeaderIsRefusedBeforeItsPayload) {
    std::string header = Frame{}.header();
    header.replace(0, 4, 4, '\x7f');
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "256 MiB", [&] { return readFrames(header, 16); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "kind",
                          [] { return readFrames("some text that is no frame", 16); }));
}

Computed sample() {
    return {{{"axis0", DType::Int8, {3}, {1, 2, 250}, 0, Source{"a\xff.h5", "/x", true}}},
            Device::gpu(2),
            {"note"},
            0.5};
}

TEST(Codec, KeepsEveryMemberAndSendsBytesAsTheyAre) {
    const std::string bytes = encode(sample());
    EXPECT_THAT(bytes, testing::HasSubstr("\x01\x02\xfa"));
    const auto copy = decode<Computed>(bytes);
    ASSERT_EQ(copy.results.size(), 1);
    EXPECT_EQ(copy.results[0].values, sample().results[0].values);
    EXPECT_EQ(copy.results[0].writtenTo, sample().results[0].writtenTo);
    EXPECT_EQ(copy.device, Device::gpu(2));
    EXPECT_EQ(copy.seconds, 0.5);
}

TEST(Codec, RefusesAMessageThatIsCutPaddedOrClaimsTooMuch) {
    const std::string bytes = encode(sample());
    std::vector<std::string> broken{bytes + "x", "\xff\xff\xff\x7f" + bytes.substr(1),
                                    std::string(20, '\xff') + bytes,
                                    std::string("\x81\0", 2) + bytes.substr(1)};
    for (std::size_t size = 0; size < bytes.size(); ++size) broken.push_back(bytes.substr(0, size));
    for (const std::string& message : broken) {
        EXPECT_TRUE(
            failsWith(Status::InvalidArgument, "malformed", [&] { return decode<Computed>(message); }));
    }
}

TEST(ShellQuote, BashReadsBackAnyName) {
    const test::TempFolder folder;
    std::vector<std::string> words{"",  "a b", "it's", "$(touch x)", "`x`",    "x[1:2]",
                                   "~", "!!",  "a\nb", "\\n'\n",     "\u00b5m"};
    std::mt19937 random(1);
    while (words.size() < 300) {
        std::string& word = words.emplace_back(1 + random() % 6, ' ');
        for (char& letter : word)
            letter = static_cast<char>(1 + random() % (words.size() % 2 == 0 ? 127 : 255));
    }
    std::string script = "printf '%s\\0'";
    std::string expected;
    for (const std::string& word : words) {
        script += " " + shellQuote(word);
        expected += word + '\0';
    }
    EXPECT_TRUE(
        std::ranges::none_of(script, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }));
    std::ofstream(folder / "script") << script << " >out";
    // NOLINTNEXTLINE(bugprone-command-processor): the shell is the oracle.
    ASSERT_EQ(std::system(("cd " + shellQuote(folder / "") + " && bash script").c_str()), 0);
    std::ifstream out(folder / "out");
    EXPECT_EQ(std::string(std::istreambuf_iterator<char>(out), {}), expected);
}

TEST(ShellQuote, EscapesUnicodeControlsButNotLetters) {
    EXPECT_EQ(shellQuote("\u00b5m"), "'\u00b5m'");
    EXPECT_EQ(shellQuote("\u009b"), R"($'\302\233')");
}

class Scratch : public testing::Test {
protected:
    void SetUp() override { setenv("XDG_CACHE_HOME", cache.path().c_str(), 1); }
    void TearDown() override { unsetenv("XDG_CACHE_HOME"); }

    test::TempFolder cache;
};

TEST_F(Scratch, FilesStayInTheFolderAndGoWithIt) {
    std::filesystem::path file;
    {
        ScratchFolder scratch;
        file = scratch.newFile("../../a::b");
        EXPECT_EQ(file.parent_path().parent_path(), cache.path() / "h5prism/results");
        EXPECT_EQ(file.filename(), "------a--b-1.h5");
        EXPECT_NE(scratch.newFile("../../a::b"), file);
        ASSERT_TRUE(std::ofstream(file) << "result");
    }
    EXPECT_FALSE(exists(file.parent_path()));
}

TEST_F(Scratch, ASweepRemovesOnlyWhatACrashLeft) {
    ScratchFolder living;
    const std::string kept = living.newFile("kept");
    std::ofstream(kept) << "result";
    const auto crash = [] {
        ScratchFolder lost;
        std::ofstream(lost.newFile("lost")) << "result";
        raise(SIGKILL);
    };
    EXPECT_EXIT(crash(), testing::KilledBySignal(SIGKILL), "");
    const auto folders = [this] {
        return std::distance(std::filesystem::directory_iterator(cache / "h5prism/results"), {});
    };
    ASSERT_EQ(folders(), 2);
    removeAbandonedScratch();
    EXPECT_EQ(folders(), 1);
    EXPECT_TRUE(std::filesystem::exists(kept));
}

TEST_F(Scratch, ACacheThatCannotBeWrittenIsAnError) {
    std::ofstream(cache / "h5prism") << "in the way";
    EXPECT_TRUE(failsWith(Status::FileIo, "folder for results", [] { return ScratchFolder().newFile("x"); }));
}

} // namespace
} // namespace h5prism::protocol
