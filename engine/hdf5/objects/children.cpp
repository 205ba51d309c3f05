#include "engine/hdf5/objects/children.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/file/driver.hpp"
#include "engine/hdf5/file/header_form.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"

#include <algorithm>
#include <span>

namespace h5prism::hdf5 {
namespace {

/// The kind of an object, as far as the first messages of its header tell it.
ObjectKind kindOfHeader(std::string_view header) {
    constexpr unsigned kDataspace = 0x1, kLinkInfo = 0x2, kSymbolTable = 0x11;
    ObjectKind kind = ObjectKind::Unknown;
    const std::optional<HeaderForm> form = HeaderForm::of(header);
    if (!form) return kind;
    form->forEachMessage(header.substr(0, form->end), form->first, [&](std::uint64_t type, std::string_view) {
        if (type == kDataspace) kind = ObjectKind::Dataset;
        if (type == kLinkInfo || type == kSymbolTable) kind = ObjectKind::Group;
        return kind == ObjectKind::Unknown;
    });
    return kind;
}

/// Reads the starts of the headers in a few sweeps, where libhdf5 would parse and cache each.
void peekAtKinds(const File& file, Children& children, const Job& job) {
    constexpr std::uint64_t kHeaderBytes = 256, kGapBytes = 4096, kSweepBytes = 256 << 10;
    if (file.belongsToCaller()) return;
    std::vector<Child*> byAddress;
    for (Child& child : children) {
        if (child.link == LinkKind::Hard && child.address < file.version().size) byAddress.push_back(&child);
    }
    std::ranges::sort(byAddress, {}, &Child::address);
    std::vector<char> sweep;
    for (auto first = byAddress.begin(); first != byAddress.end();) {
        job.throwIfStopped();
        const std::uint64_t start = (*first)->address;
        auto last = first;
        while (last + 1 != byAddress.end() && last[1]->address - last[0]->address < kGapBytes &&
               last[1]->address - start < kSweepBytes) {
            ++last;
        }
        sweep.resize((*last)->address - start + kHeaderBytes);
        const std::string_view read(
            sweep.data(),
            file.bytes()->readAt(file.userBlock() + start, std::as_writable_bytes(std::span(sweep))));
        for (; first <= last; ++first) {
            (*first)->kind = kindOfHeader(read.substr(std::min((*first)->address - start, read.size())));
        }
    }
}

Children readLinks(const Object& group, const Job& job) {
    struct Visit {
        const Job& job;
        Children children{};
    } visit{job};
    const auto collect = [](hid_t, const char* name, const H5L_info_t* info, void* data) noexcept -> herr_t {
        auto& [itsJob, children] = *static_cast<Visit*>(data);
        try {
            Gate::step();
            Child& child = children.emplace_back(Child{name, linkKindOf(info->type)});
            if (child.link == LinkKind::Hard) child.address = addressOf(*info);
            return itsJob.stop.stop_requested() ? 1 : 0;
        } catch (...) {
            return -1;
        }
    };
    const Gate gate = group.enter();
    check(H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &visit), Status::Damaged,
          "list");
    job.throwIfStopped();
    return std::move(visit.children);
}

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// Takes a run of digits off the front, and returns it without its leading zeros.
std::string_view takeNumber(std::string_view& text) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, isDigit) - text.begin());
    std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    while (digits.starts_with('0')) digits.remove_prefix(1);
    return digits;
}

} // namespace

bool naturallyBefore(std::string_view first, std::string_view second) {
    const auto folded = [](unsigned char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter;
    };
    std::string_view a = first;
    std::string_view b = second;
    while (!a.empty() && !b.empty()) {
        if (isDigit(a[0]) && isDigit(b[0])) {
            const std::string_view left = takeNumber(a);
            const std::string_view right = takeNumber(b);
            if (left.size() != right.size()) return left.size() < right.size();
            if (const int order = left.compare(right); order != 0) return order < 0;
        } else {
            if (folded(a[0]) != folded(b[0])) return folded(a[0]) < folded(b[0]);
            a.remove_prefix(1);
            b.remove_prefix(1);
        }
    }
    return a.empty() == b.empty() ? first < second : a.empty();
}

std::shared_ptr<const Children> listChildren(const Object& group, const Job& job) {
    const std::string key = group.file->version().text() + "@" + std::to_string(group.address);
    if (auto known = engine().cache().find<Children>(key)) return known;

    const auto children = std::make_shared<Children>(givingWay([&] { return readLinks(group, job); }));
    peekAtKinds(*group.file, *children, job);
    for (Child& child : *children) {
        if (child.link != LinkKind::Hard || child.kind != ObjectKind::Unknown) continue;
        job.throwIfStopped();
        try {
            child.kind = openHardLink(group, child.name).kind;
        } catch (const Error&) {
            child.kind = ObjectKind::Unknown; // Whoever opens it is told why.
        }
    }
    const auto before = [&job](const Child& a, const Child& b) {
        if (job.stop.stop_requested()) job.throwIfStopped();
        return naturallyBefore(a.name, b.name);
    };
    if (!std::ranges::is_sorted(*children, before)) std::ranges::sort(*children, before);
    std::uint64_t bytes = children->capacity() * sizeof(Child);
    for (const Child& child : *children) bytes += child.name.size();
    engine().cache().keep(key, children,
                          {.bytes = bytes, .files = {&group.file->version(), 1}, .isMetadata = true});
    return children;
}

Object peekAt(const Object& group, const Child& child) {
    return givingWay([&]() -> Object {
        Object object{group.file, joinPath(group.path, child.name), child.kind, child.address};
        const Gate gate = object.enter();
        const auto opened = unlessLargeVirtual([&] { return openByAddress(group.id(), child.address); });
        if (!opened) return openHardLink(group, child.name);
        object.handle = std::make_shared<Handle>(own(*opened, Status::Damaged, "open"));
        return object;
    });
}

std::uint64_t countChildren(const Object& group) {
    return givingWay([&]() -> std::uint64_t {
        const Gate gate = group.enter();
        H5G_info_t info{};
        check(H5Gget_info(group.id(), &info), Status::Damaged, "list");
        return info.nlinks;
    });
}

} // namespace h5prism::hdf5
