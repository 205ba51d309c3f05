#include "tests/cli/process.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <numeric>
#include <random>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t kSide = 96;
constexpr std::int64_t kTotal = kSide * kSide * (kSide * kSide + 1) / 2;
constexpr std::size_t kSector = 512;
/// The datasets whose chunks carry a checksum: Fletcher's, and the one in a deflate stream.
constexpr std::array kChecked{"/fletcher", "/gzip"};

std::string readFile(const std::string& path) {
    std::ifstream stream(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

void writeNumbers(hid_t file) {
    std::vector<std::int32_t> values(kSide * kSide);
    std::iota(values.begin(), values.end(), 1);
    const Id fletcher = chunked({32, 32});
    ok(H5Pset_fletcher32(fletcher));
    writeDataset(file, "/fletcher", {kSide, kSide}, values, fletcher);
    const Id gzip = chunked({16, 40});
    ok(H5Pset_shuffle(gzip));
    ok(H5Pset_deflate(gzip, 1));
    writeDataset(file, "/gzip", {kSide, kSide}, values, gzip);
    for (int index = 0; index < 12; ++index)
        writeDataset(file, fmt::format("/group/d{}", index), {8, 4}, values);
    ok(H5Lcreate_soft("/group/d1", file, "/link", H5P_DEFAULT, H5P_DEFAULT));
}

void writeRecords(hid_t file) {
    struct Record {
        double value;
        const char* label;
    };
    const Id text = H5Tcopy(H5T_C_S1);
    ok(H5Tset_size(text, H5T_VARIABLE));
    const Id type = H5Tcreate(H5T_COMPOUND, sizeof(Record));
    ok(H5Tinsert(type, "value", offsetof(Record, value), H5T_NATIVE_DOUBLE));
    ok(H5Tinsert(type, "label", offsetof(Record, label), text));
    const std::string label(300, 'x'); // Long enough that a sector can be lost from the middle of the heap.
    const std::vector<Record> records(10, {0.5, label.c_str()});
    writeDataset(file, "/records", type, {records.size()}, records.data());
    writeAttribute(file, "/records", "note", text, {}, static_cast<const void*>(&records[0].label));
    for (int index = 0; index < 10; ++index) {
        writeAttribute(file, "/records", fmt::format("a{}", index), H5T_NATIVE_INT, {}, &index);
    }
}

/// The bytes of a sound file. In the newer format, checksums cover all metadata too.
std::string soundFile(const std::string& path, bool newerFormat) {
    {
        const Id access = H5Pcreate(H5P_FILE_ACCESS);
        ok(H5Pset_libver_bounds(access, newerFormat ? H5F_LIBVER_V110 : H5F_LIBVER_EARLIEST,
                                H5F_LIBVER_V110));
        const Id file = createFile(path, H5P_DEFAULT, access);
        writeNumbers(file);
        writeRecords(file);
    }
    return readFile(path);
}

/// Cuts the file, zeroes a sector or flips bits, and says which.
std::string damage(std::string& bytes, std::mt19937& random) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 8) {
    case 0: bytes.resize(at); return fmt::format("cut at {}", at);
    case 1:
    case 2:
    case 3: {
        const std::size_t start = at / kSector * kSector;
        std::fill_n(&bytes[start], std::min(kSector, bytes.size() - start), '\0');
        return fmt::format("sector zeroed at {}", start);
    }
    default:
        // Half of the file is data, so one bit alone would seldom meet metadata that matters.
        std::string account = "bits flipped at";
        for (std::size_t flips = 1U << (random() % 5); flips > 0; --flips) {
            const std::size_t bit = random() % (bytes.size() * 8);
            bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
            account += fmt::format(" {}.{}", bit / 8, bit % 8);
        }
        return account;
    }
}

/// Where the chunks of the checked datasets lie in a sound file.
class ChunkMap {
public:
    explicit ChunkMap(const std::string& path) : isChunk_(std::filesystem::file_size(path)) {
        const Id file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
        for (const char* name : kChecked) {
            const Id dataset = H5Dopen2(file, name, H5P_DEFAULT);
            const Id space = H5Dget_space(dataset);
            hsize_t count = 0;
            ok(H5Dget_num_chunks(dataset, space, &count));
            for (hsize_t index = 0; index < count; ++index) {
                haddr_t address = 0;
                hsize_t size = 0;
                ok(H5Dget_chunk_info(dataset, space, index, nullptr, nullptr, &address, &size));
                std::fill_n(&isChunk_.at(address), size, 1);
            }
        }
    }

    /// Whether the two differ only within those chunks.
    [[nodiscard]] bool covers(const std::string& sound, const std::string& damaged) const {
        for (std::size_t at = 0; at < damaged.size(); ++at) {
            if (sound[at] != damaged[at] && isChunk_[at] == 0) return false;
        }
        return true;
    }
    [[nodiscard]] std::size_t firstByte() const { return std::ranges::find(isChunk_, 1) - isChunk_.begin(); }

private:
    std::vector<char> isChunk_;
};

class Damage : public testing::Test {
protected:
    void save(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

    /// Whatever the file holds, the program must end by itself with a result or a reason.
    nlohmann::json survive(Words command) {
        command.insert(command.end(), {"--json", "--memory", "256M"});
        const Finished run = runCli(command);
        nlohmann::json reply = nlohmann::json::parse(run.out, nullptr, false);
        const std::string status = reply.contains("error") ? reply["error"]["status"] : "ok";
        EXPECT_TRUE(reply.is_object()) << command[1] << run.out;
        EXPECT_EQ(run.exitStatus, status == "ok" ? 0 : 2) << command[1] << run.err;
        EXPECT_THAT(status, testing::Not(testing::AnyOf("internal", "engine_stopped")))
            << command[1] << run.err;
        EXPECT_LT(run.peakBytes, 2ULL << 30) << command[1];
        const auto mentions = [&](const char* text) { return run.err.find(text) != std::string::npos; };
        ++outcomes[mentions("libhdf5 hung") ? "hung" : mentions("libhdf5 crashed") ? "crashed" : status];
        return reply;
    }

    TempFolder folder;
    std::string path = folder / "damaged.h5";
    std::map<std::string, int> outcomes;
};

// H5PRISM_DAMAGE_TRIALS=2000 runs the whole campaign.
TEST_F(Damage, NoSeededDamageHangsCrashesOrGivesAWrongCheckedSum) {
    const char* const setting = std::getenv("H5PRISM_DAMAGE_TRIALS");
    const int trials = setting != nullptr ? std::stoi(setting) : 40;
    for (const bool newerFormat : {false, true}) {
        const std::string sound = soundFile(path, newerFormat);
        const ChunkMap chunks(path);
        for (int seed = newerFormat ? 1 : 0; seed < trials; seed += 2) {
            std::mt19937 random(seed);
            std::string bytes = sound;
            SCOPED_TRACE(fmt::format("seed {}: {}", seed, damage(bytes, random)));
            save(bytes);
            survive({"ls", path, "-r"});
            survive({"show", path + "::/records"});
            for (const char* name : kChecked) {
                nlohmann::json reply = survive({"sum", path + "::" + name});
                if (reply.contains("error") || !(newerFormat || chunks.covers(sound, bytes))) continue;
                EXPECT_EQ(reply["results"][0]["values"][0], kTotal) << name;
            }
        }
    }
    EXPECT_GT(outcomes["ok"], 0);
    EXPECT_GT(outcomes["damaged"], 0);
    for (const auto& [outcome, count] : outcomes) RecordProperty(outcome, count);
}

TEST_F(Damage, ABadChecksumNamesItsChunkAndSparesTheOthers) {
    std::string bytes = soundFile(path, false);
    bytes[ChunkMap(path).firstByte()] ^= 1;
    save(bytes);
    EXPECT_TRUE(cliFailsWith("damaged", "[0, 0]", {"sum", path + "::/fletcher"}));
    EXPECT_EQ(runJson({"sum", path + "::/fletcher[-1, -1]"})["results"][0]["values"][0], kSide * kSide);
}

TEST_F(Damage, AHangInLibhdf5NamesTheObjectAndSparesTheOthers) {
    constexpr std::size_t kHeapHeader = 16;
    std::string bytes = soundFile(path, false);
    bytes.replace(bytes.find("GCOL") + kHeapHeader, kSector, kSector, '\0'); // Objects of no length.
    save(bytes);
    EXPECT_TRUE(
        cliFailsWith("damaged", path + "::/records is damaged: libhdf5 hung", {"show", path + "::/records"}));
    EXPECT_EQ(runJson({"sum", path + "::/gzip"})["results"][0]["values"][0], kTotal);
}

TEST_F(Damage, FilesThatHangAndCrashH5dumpStayBrowsable) {
    const char* const samples = std::getenv("H5PRISM_DAMAGED");
    if (samples == nullptr) GTEST_SKIP() << "H5PRISM_DAMAGED names no folder of damaged files";
    for (const auto& entry : std::filesystem::directory_iterator(samples)) {
        if (entry.path().extension() != ".h5") continue;
        const nlohmann::json listing = runJson({"ls", entry.path(), "-r"});
        outcomes.clear();
        for (const nlohmann::json& object : listing.at("objects")) {
            const std::string source = entry.path().string() + "::" + object.at("path").get<std::string>();
            const nlohmann::json reply = survive({"show", source});
            if (!reply.contains("error")) continue;
            EXPECT_THAT(reply["error"]["message"].get<std::string>(), HasSubstr(source));
            if (outcomes["hung"] > 0 && outcomes["ok"] > 0) break; // Each hang takes seconds.
        }
        EXPECT_GT(outcomes["ok"], 0) << entry.path();
    }
}

} // namespace
} // namespace h5prism::test
