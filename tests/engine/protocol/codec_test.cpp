#include "engine/protocol/requests.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/random_record.hpp"

#include <gmock/gmock.h>

#include <set>

namespace h5prism::protocol {
namespace {

using namespace std::string_literals;

struct Filler : test::RandomFiller<Filler> {
    explicit Filler(std::uint64_t seed) : RandomFiller(seed) {}
};

struct Inner {
    std::optional<std::optional<std::int8_t>> nested;
    std::array<std::uint8_t, 2> pair{};
};

struct Outer {
    bool flag = false;
    std::vector<Inner> items;
    std::string text;
    Status status = Status::Ok;
};

TEST(Codec, WritesEveryFieldInOrder) {
    const Outer outer{true, {{std::int8_t{-1}, {7, 8}}, {}}, std::string(130, 'x'), Status::NoSuchName};
    EXPECT_EQ(encode(outer), "\1\2\1\1\xff\7\x08\0\0\0\x82\1"s + outer.text + "\3");
}

TEST(Codec, RefusesABoolThatIsNeitherZeroNorOne) {
    EXPECT_TRUE(decode<Outer>("\1\0\0\0"s).flag);
    EXPECT_TRUE(
        test::failsWith(Status::InvalidArgument, "malformed", [] { return decode<Outer>("\2\0\0\0"s); }));
}

struct Tree {
    std::vector<Tree> children;
};

TEST(Codec, RefusesNestingThatWouldOverflowTheStack) {
    const auto chainOf = [](std::size_t depth) { return decode<Tree>(std::string(depth, '\1') + '\0'); };
    EXPECT_EQ(chainOf(500).children.size(), 1);
    EXPECT_TRUE(test::failsWith(Status::InvalidArgument, "malformed", [&] { return chainOf(1'000'000); }));
}

/// A damaged message is either refused, or is exactly the encoding of what it decodes to.
template <class Message>
void checkRandomMessages() {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        Message message{};
        Filler filler(seed);
        filler.fill(message);
        std::string bytes = encode(message);
        ASSERT_EQ(encode(decode<Message>(bytes)), bytes);
        if (bytes.empty()) return;
        bytes[filler.below(bytes.size())] = static_cast<char>(filler.below(256));
        try {
            ASSERT_EQ(encode(decode<Message>(bytes)), bytes);
        } catch (const Error& error) {
            ASSERT_EQ(error.status(), Status::InvalidArgument);
        }
    }
}

TEST(Codec, CarriesEveryRequestAndReply) {
    std::set<std::string_view> names;
    Requests::forEach([&names]<class Request>(TypeTag<Request>) {
        SCOPED_TRACE(Request::kName);
        EXPECT_TRUE(names.insert(Request::kName).second);
        checkRandomMessages<Request>();
        checkRandomMessages<typename Request::Reply>();
    });
}

} // namespace
} // namespace h5prism::protocol
