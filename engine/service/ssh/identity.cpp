#include "engine/service/ssh/identity.hpp"

#include "engine/protocol/frame.hpp"
#include "engine/protocol/requests.hpp"
#include "engine/service/ssh/enum_count.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

namespace h5prism::service {
namespace {

static_assert(enumCount<Status>() == static_cast<std::size_t>(Status::Internal) + 1);

/// Hashes types as the codec sees them.
class Layout {
public:
    void add(std::string_view text) {
        constexpr std::uint64_t kFnvPrime = 0x100000001b3;
        for (const unsigned char letter : text) hash_ = (hash_ ^ letter) * kFnvPrime;
    }
    void add(const char* kind, std::size_t number) { add(kind + std::to_string(number)); }

    template <class T>
    void addType(TypeTag<T>) {
        if constexpr (std::is_enum_v<T>) {
            add("enum", sizeof(T));
            add("of", enumCount<T>());
        } else if constexpr (std::is_arithmetic_v<T>) {
            add(std::is_floating_point_v<T> ? "float" : "integer", std::numeric_limits<T>::digits);
        } else {
            static bool isOpen = false; // A tree holds its own type.
            add("{");
            if (std::exchange(isOpen, true)) return;
            const T record{};
            protocol::forEachField(record, [this]<class Field>(const Field&) { addType(TypeTag<Field>{}); });
            isOpen = false;
            add("}");
        }
    }
    template <class T>
    void addType(TypeTag<std::optional<T>>) {
        add("optional");
        addType(TypeTag<T>{});
    }
    template <class T, std::size_t Size>
    void addType(TypeTag<std::array<T, Size>>) {
        add("array", Size);
        addType(TypeTag<T>{});
    }
    template <class T>
    void addType(TypeTag<std::vector<T>>) {
        add("list");
        addType(TypeTag<T>{});
    }
    void addType(TypeTag<std::string>) { add("text"); }

    template <class... T>
    void addTypes() {
        (addType(TypeTag<T>{}), ...);
    }

    [[nodiscard]] std::uint64_t hash() const { return hash_; }

private:
    std::uint64_t hash_ = 0xcbf29ce484222325;
};

std::uint64_t layoutHash() {
    Layout layout;
    layout.add(std::endian::native == std::endian::little ? "little" : "big");
    layout.addTypes<protocol::Frame, protocol::Envelope, protocol::Failure, protocol::LogLine, Progress,
                    HostFolders>();
    protocol::Requests::forEach([&layout]<class Request>(TypeTag<Request>) {
        layout.add(Request::kName);
        layout.addTypes<Request, typename Request::Reply>();
    });
    return layout.hash();
}

} // namespace

const std::string& engineIdentity() {
    static const std::string identity = fmt::format("{}-{:016x}", H5PRISM_VERSION, layoutHash());
    return identity;
}

} // namespace h5prism::service
