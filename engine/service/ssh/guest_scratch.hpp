#pragma once

#include "engine/core/file_descriptor.hpp"

#include <map>
#include <string>

namespace h5prism::service {

/// The scratch folders that the engine on a host keeps for its client. They outlive a lost connection, so
/// that the next one finds the results and the pending edits. Any engine removes those that no client has
/// come back for within a day.
class GuestScratch {
public:
    GuestScratch();
    GuestScratch(const GuestScratch&) = delete;
    GuestScratch& operator=(const GuestScratch&) = delete;
    /// Removes the folders that are empty.
    ~GuestScratch();

    /// Makes the folder or takes it over. If that fails, the request that writes there says why.
    void claim(const std::string& name);
    /// Updates the folders' times. On a cluster, an engine that removes old folders may not see this node's
    /// locks.
    void keepFresh() const;
    void removeAll();

private:
    /// Their locks are shared, because an earlier engine may not know yet that its connection is lost.
    std::map<std::string, FileDescriptor> folders_;
};

} // namespace h5prism::service
