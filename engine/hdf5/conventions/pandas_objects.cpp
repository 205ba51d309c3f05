// The Python objects in a block of pandas' fixed format, as text.

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/pandas.hpp"
#include "engine/hdf5/conventions/pickle.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/values.hpp"

#include <fmt/format.h>

#include <unordered_map>

namespace h5prism::hdf5 {
namespace {

struct Unpickled {
    explicit Unpickled(std::string bytes) : pickle(std::move(bytes)) {}

    Pickle pickle;
    /// The text of each item that is not one itself.
    std::unordered_map<Pickle::Id, std::string> printed;
};

std::string pickledBytes(const Located& block) {
    const Selection first{Range::index(0)};
    requireSources(block, first);
    const Values stored = readValues(block, first);
    const Values bytes = itemsOf(*stored.type, stored.first);
    return {reinterpret_cast<const char*>(bytes.first), bytes.size()};
}

/// NumPy pickles an array of objects as a call, and then a state whose last part lists the items.
std::span<const Pickle::Id> itemsOfArray(const Pickle& pickle) {
    const std::span<const Pickle::Id> call = pickle.items(pickle.root());
    if (call.size() != 3 || pickle.items(call.back()).empty()) return {};
    return pickle.items(pickle.items(call.back()).back());
}

std::string_view textOfItem(Unpickled& all, Pickle::Id item) {
    const Pickle& pickle = all.pickle;
    if (pickle.kind(item) == Pickle::Kind::Text) return pickle.text(item);
    if (pickle.isMissing(item)) return {};
    std::optional<std::string> printed = pickle.printed(item);
    if (!printed) return "<Python object>";
    return all.printed.emplace(item, std::move(*printed)).first->second;
}

} // namespace

std::shared_ptr<const PickledTexts> readPickledTexts(const Located& block) try {
    constexpr std::uint64_t kPrintedBytes = 80;
    const FileVersion& version = block.dataset.file->version();
    const std::string key = fmt::format("{} {}", version.text(), block.dataset.address);
    if (auto known = engine().cache().find<PickledTexts>(key)) return known;

    const auto all = std::make_shared<Unpickled>(pickledBytes(block));
    const std::span<const Pickle::Id> items = itemsOfArray(all->pickle);
    const auto made = std::make_shared<PickledTexts>(PickledTexts{{}, all});
    made->texts.reserve(items.size());
    for (const Pickle::Id item : items) made->texts.push_back(textOfItem(*all, item));
    const std::uint64_t bytes = all->pickle.heldBytes() + items.size() * sizeof(std::string_view) +
                                all->printed.size() * kPrintedBytes;
    engine().cache().keep(key, made, {.bytes = bytes, .files = {&version, 1}, .isMetadata = true});
    return made;
} catch (const Error& error) {
    throw Error(error.status(), fmt::format("Cannot read the text in {}: {}", block.name(), error.what()));
}

} // namespace h5prism::hdf5
