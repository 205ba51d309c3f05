#pragma once

#include "engine/service/ssh/identity.hpp"
#include "engine/service/ssh/renaming.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace h5prism::service {

/// For each local file that a job writes, the scratch file on the host that stands in for it.
using StandIns = std::map<std::string, std::string>;

/// Turns the names in one request into the host's own paths, and the paths in its answers back. Every name in
/// an answer becomes one on that host, unless the request itself gave it, so a host cannot point anywhere
/// else.
class Translation {
public:
    /// Changes `envelope`, whose files must all be on the host or have stand-ins.
    Translation(std::string host, HostFolders folders, protocol::Envelope& envelope,
                const StandIns& standIns);

    /// Throws for a reply that is malformed.
    [[nodiscard]] std::string reply(std::string_view bytes) const;
    [[nodiscard]] std::string sentence(std::string_view text) const;

    /// The names of the scratch folders that the request uses.
    [[nodiscard]] const std::set<std::string>& scratchFolders() const { return scratchFolders_; }

private:
    /// A source with other sources in braces.
    struct Expression {
        Source given;
        Source sent;
    };

    [[nodiscard]] std::string pathFor(const std::string& name);
    [[nodiscard]] std::string nameFor(const std::string& path) const;
    /// The length of the file's path that `text` starts with, or 0.
    [[nodiscard]] std::size_t leadingPath(std::string_view text) const;
    [[nodiscard]] std::string withGivenPlace(std::string text) const;

    std::string host_;
    HostFolders folders_;
    const RequestKind* kind_;
    std::string sentBody_;
    std::map<std::string, std::string> namesByPath_;
    std::vector<Expression> expressions_;
    std::set<std::string> scratchFolders_;
    bool namesHome_ = false;
};

} // namespace h5prism::service
