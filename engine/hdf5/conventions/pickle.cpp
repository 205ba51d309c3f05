#include "engine/hdf5/conventions/pickle.hpp"

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/characters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace h5prism::hdf5 {
namespace {

void require(bool holds) {
    if (!holds) throw Error(Status::Damaged, "a pickle in it is not valid");
}

template <class Number, class... Base>
Number numberIn(std::string_view text, Base... base) {
    Number number{};
    require(std::from_chars(text.data(), text.data() + text.size(), number, base...).ec == std::errc());
    return number;
}

/// Protocol 0 writes Unicode as Latin-1, with \uXXXX and \UXXXXXXXX for the other characters.
std::string unescapeUnicode(std::string_view line) {
    std::u32string codes;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const std::string_view rest = line.substr(at);
        const std::size_t digits = rest.starts_with("\\u") ? 4 : rest.starts_with("\\U") ? 8 : 0;
        codes += static_cast<char32_t>(digits == 0 ? static_cast<unsigned char>(line[at])
                                                   : numberIn<std::uint32_t>(rest.substr(2, digits), 16));
        at += digits == 0 ? 0 : digits + 1;
    }
    return toUtf8(codes);
}

/// Python 2 wrote a string as its source code, in quotes.
std::string unescapeString(std::string_view line) {
    require(line.size() >= 2);
    line = line.substr(1, line.size() - 2);
    std::string text;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] != '\\' || at + 1 == line.size()) {
            text += line[at];
        } else if (line[++at] == 'x') {
            text += static_cast<char>(numberIn<unsigned>(line.substr(at + 1, 2), 16));
            at += 2;
        } else {
            const std::size_t control = std::string_view("ntr").find(line[at]);
            text += control == std::string_view::npos ? line[at] : "\n\t\r"[control];
        }
    }
    return text;
}

/// Empty unless the object is one of Python's dates or of pandas' Timestamps.
std::optional<std::string> printedDate(const Pickle& pickle, Pickle::Id object) {
    constexpr Calendar kCalendar = Calendar::ProlepticGregorian;
    const std::span<const Pickle::Id> call = pickle.items(object);
    if (call.size() < 2 || pickle.items(call[1]).empty()) return std::nullopt;
    const std::span<const Pickle::Id> arguments = pickle.items(call[1]);
    if (const std::string_view state = pickle.text(arguments[0]);
        pickle.text(call[0]) == "date" && state.size() == 4) {
        const auto at = [&](std::size_t place) { return static_cast<unsigned char>(state[place]); };
        return formatDay({at(0) * 256 + at(1), at(2), at(3)}, kCalendar);
    }
    if (pickle.text(call[0]) != "_unpickle_timestamp" || arguments.size() < 3) return std::nullopt;
    // Its arguments are a count, a frequency, a time zone, and perhaps NumPy's number for the count's unit.
    constexpr std::int64_t kSeconds = 7;
    constexpr std::int64_t kNanoseconds = 10;
    const auto integer = [&](Pickle::Id value) -> std::optional<std::int64_t> {
        if (pickle.kind(value) != Pickle::Kind::Integer) return std::nullopt;
        return numberIn<std::int64_t>(*pickle.printed(value));
    };
    const std::optional<std::int64_t> count = integer(arguments[0]);
    std::int64_t unit = arguments.size() > 3 ? integer(arguments[3]).value_or(0) : kNanoseconds;
    if (!count || unit < kSeconds || unit > kNanoseconds) return std::nullopt;
    Instant since = *count;
    for (; unit < kNanoseconds; ++unit) since *= 1000;
    const Date date = dateOf(instantOf({.year = 1970}, kCalendar) + since, kCalendar);
    const bool hasZone = pickle.kind(arguments[2]) != Pickle::Kind::None;
    if (date.nanosecond == 0 && !hasZone) return formatDay(date, kCalendar);
    return formatDay(date, kCalendar) + ' ' + formatTimeOfDay(date) + (hasZone ? " UTC" : "");
}

} // namespace

/// Follows a pickle's instructions, which Python's pickletools module lists.
class Pickle::Machine {
public:
    explicit Machine(Pickle& pickle) : pickle_(pickle), rest_(pickle.bytes_) {}

    Id run() {
        require(rest_.size() < UINT32_MAX);
        for (std::uint64_t code = takeNumber(1); code != '.'; code = takeNumber(1))
            require(pushScalar(code) || build(code) || arrange(code));
        return pop();
    }

private:
    std::string_view take(std::uint64_t count) {
        require(count <= rest_.size());
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }
    std::string_view takeLine() {
        const std::string_view line = take(rest_.find('\n'));
        take(1);
        return line;
    }
    std::uint64_t takeNumber(std::size_t bytes) {
        std::uint64_t number = 0;
        std::ranges::copy(take(bytes), reinterpret_cast<char*>(&number));
        return number;
    }

    bool push(Value value) {
        stack_.push_back(static_cast<Id>(pickle_.values_.size()));
        pickle_.values_.push_back(value);
        return true;
    }
    bool pushText(std::string_view text, Kind kind = Kind::Text) {
        return push(
            {kind, static_cast<std::uint32_t>(text.size()), std::bit_cast<std::uint64_t>(text.data())});
    }
    bool pushUnescaped(std::string text) {
        return pushText(pickle_.unescaped_.emplace_back(std::move(text)));
    }
    bool pushInteger(std::int64_t number) {
        return push({Kind::Integer, 0, static_cast<std::uint64_t>(number)});
    }
    bool pushList(Kind kind, std::vector<Id> items) {
        pickle_.lists_.push_back(std::move(items));
        return push({kind, 0, pickle_.lists_.size() - 1});
    }

    /// An integer of any length. One that has more than 64 bits is left unread.
    bool pushLong(std::uint64_t bytes) {
        if (bytes > 8) return !take(bytes).empty() && pushList(Kind::Object, {});
        if (bytes == 0) return pushInteger(0);
        const std::uint64_t unused = 64 - 8 * bytes;
        return pushInteger(static_cast<std::int64_t>(takeNumber(bytes) << unused) >> unused);
    }

    std::vector<Id> popLast(std::size_t count) {
        require(count <= stack_.size());
        std::vector<Id> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }
    Id pop() { return popLast(1).front(); }
    std::vector<Id> popMarked() {
        require(!marks_.empty());
        const std::size_t count = stack_.size() - marks_.back();
        marks_.pop_back();
        return popLast(count);
    }

    bool extendTop(const std::vector<Id>& items) {
        require(!stack_.empty());
        const Value& top = pickle_.values_[stack_.back()];
        require(top.kind == Kind::List || top.kind == Kind::Dict || top.kind == Kind::Object);
        std::vector<Id>& list = pickle_.lists_[top.bits];
        list.insert(list.end(), items.begin(), items.end());
        return true;
    }

    bool remember(std::uint64_t place) {
        require(!stack_.empty() && place <= pickle_.bytes_.size());
        if (place >= memo_.size()) memo_.resize(place + 1, kUnset);
        memo_[place] = stack_.back();
        return true;
    }
    bool recall(std::uint64_t place) {
        require(place < memo_.size() && memo_[place] != kUnset);
        stack_.push_back(memo_[place]);
        return true;
    }

    // Each of these three returns false for an instruction that is not of its kind.

    bool pushScalar(std::uint64_t code) {
        switch (code) {
        case 'N': return push({});
        case 0x88:
        case 0x89: return push({Kind::Truth, 0, 0x89 - code});
        case 'I':
        case 'L': {
            const std::string_view line = takeLine();
            if (line == "00" || line == "01") return push({Kind::Truth, 0, line == "01" ? 1U : 0U});
            return pushInteger(numberIn<std::int64_t>(line));
        }
        case 'K': return push({Kind::Integer, 0, takeNumber(1)});
        case 'M': return push({Kind::Integer, 0, takeNumber(2)});
        case 'J': return pushLong(4);
        case 0x8a: return pushLong(takeNumber(1));
        case 0x8b: return pushLong(takeNumber(4));
        case 'F': return push({Kind::Real, 0, std::bit_cast<std::uint64_t>(numberIn<double>(takeLine()))});
        case 'G': return push({Kind::Real, 0, __builtin_bswap64(takeNumber(8))});
        case 'S': return pushUnescaped(unescapeString(takeLine()));
        case 'V': return pushUnescaped(unescapeUnicode(takeLine()));
        case 'U':
        case 'C':
        case 0x8c: return pushText(take(takeNumber(1)));
        case 'T':
        case 'B':
        case 'X': return pushText(take(takeNumber(4)));
        case 0x8d:
        case 0x8e:
        case 0x96: return pushText(take(takeNumber(8)));
        case 'c': return !takeLine().empty() && pushText(takeLine(), Kind::Name); // The module is left out.
        case 0x93: return pushText(pickle_.text(popLast(2).back()), Kind::Name);
        default: return false;
        }
    }

    bool build(std::uint64_t code) {
        switch (code) {
        case ']':
        case ')':
        case 0x8f: return pushList(Kind::List, {});
        case 'l':
        case 't':
        case 0x91: return pushList(Kind::List, popMarked());
        case 0x85:
        case 0x86:
        case 0x87: return pushList(Kind::List, popLast(code - 0x84));
        case '}': return pushList(Kind::Dict, {});
        case 'd': return pushList(Kind::Dict, popMarked());
        case 'R':
        case 0x81: return pushList(Kind::Object, popLast(2));
        case 0x92: return pushList(Kind::Object, popLast(3));
        case 'a':
        case 'b': return extendTop(popLast(1));
        case 's': return extendTop(popLast(2));
        case 'e':
        case 'u':
        case 0x90: return extendTop(popMarked());
        default: return false;
        }
    }

    bool arrange(std::uint64_t code) {
        switch (code) {
        case '(': marks_.push_back(stack_.size()); return true;
        case '0': pop(); return true;
        case '1': popMarked(); return true;
        case 0x80: take(1); return true;
        case 0x95: take(8); return true;
        case 'p': return remember(numberIn<std::uint64_t>(takeLine()));
        case 'q': return remember(takeNumber(1));
        case 'r': return remember(takeNumber(4));
        case 0x94: return remember(memo_.size());
        case 'g': return recall(numberIn<std::uint64_t>(takeLine()));
        case 'h': return recall(takeNumber(1));
        case 'j': return recall(takeNumber(4));
        default: return false;
        }
    }

    static constexpr Id kUnset = UINT32_MAX;

    Pickle& pickle_;
    std::string_view rest_;
    std::vector<Id> stack_;
    std::vector<std::size_t> marks_;
    std::vector<Id> memo_;
};

Pickle::Pickle(std::string bytes) : bytes_(std::move(bytes)) {
    root_ = Machine(*this).run();
    // The byte after a text is an instruction that has already run, so a null character can overwrite it.
    for (const Value& value : values_) {
        if (value.kind == Kind::Text) std::bit_cast<char*>(value.bits)[value.length] = '\0';
    }
}

std::span<const Pickle::Id> Pickle::items(Id value) const {
    const bool hasItems =
        kind(value) == Kind::List || kind(value) == Kind::Dict || kind(value) == Kind::Object;
    return hasItems ? lists_[values_[value].bits] : std::span<const Id>();
}

std::string_view Pickle::text(Id value) const {
    if (kind(value) != Kind::Text && kind(value) != Kind::Name) return "";
    return {std::bit_cast<const char*>(values_[value].bits), values_[value].length};
}

std::optional<Pickle::Id> Pickle::find(Id dict, std::string_view key) const {
    const std::span<const Id> entries = items(dict);
    for (std::size_t at = 0; kind(dict) == Kind::Dict && at + 1 < entries.size(); at += 2) {
        if (kind(entries[at]) == Kind::Text && text(entries[at]) == key) return entries[at + 1];
    }
    return std::nullopt;
}

std::optional<std::string> Pickle::printed(Id value) const {
    const std::uint64_t bits = values_[value].bits;
    switch (kind(value)) {
    case Kind::Truth: return bits != 0 ? "True" : "False";
    case Kind::Integer: return std::to_string(static_cast<std::int64_t>(bits));
    case Kind::Real: return fmt::format("{}", std::bit_cast<double>(bits));
    case Kind::Text: return std::string(text(value));
    case Kind::Object: return printedDate(*this, value);
    default: return std::nullopt;
    }
}

bool Pickle::isMissing(Id value) const {
    switch (kind(value)) {
    case Kind::None: return true;
    case Kind::Real: return std::isnan(std::bit_cast<double>(values_[value].bits));
    case Kind::Name: return text(value) == "NA";
    case Kind::Object: return !items(value).empty() && text(items(value).front()).ends_with("nat_unpickle");
    default: return false;
    }
}

std::uint64_t Pickle::heldBytes() const {
    std::uint64_t bytes = bytes_.size() + values_.capacity() * sizeof(Value);
    for (const std::string& text : unescaped_) bytes += sizeof(std::string) + text.size();
    for (const std::vector<Id>& list : lists_)
        bytes += sizeof(std::vector<Id>) + list.capacity() * sizeof(Id);
    return bytes;
}

} // namespace h5prism::hdf5
