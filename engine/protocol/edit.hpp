#pragma once

#include "engine/core/records/edits.hpp"
#include "engine/protocol/command_line.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

struct Edited {
    std::string file; ///< The one that was written.
    std::vector<Change> changes{};
};

/// Applies edits in order and saves the file, or changes nothing.
struct EditRequest {
    static constexpr std::string_view kName = "edit";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Edited;

    std::string file;
    std::vector<Edit> edits{};
    /// If set, the file stays as it is, and an edited copy is written here.
    std::string output{};
    bool replace = false;
};

struct DraftReply {
    ShownDraft draft;
    /// What the engine gives as the file's version while that draft is shown.
    FileVersion version;
    Change change;
};

/// Makes one edit pending. The file and the earlier layers stay as they are, so a request that is run again
/// after a restart gives the same draft. The window has it shown by naming it in its envelopes.
struct DraftRequest {
    static constexpr std::string_view kName = "draft";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = DraftReply;

    std::string file;
    /// The layer of the edit before; empty for the first.
    std::string previous;
    Edit edit;
    /// A new scratch file.
    std::string layer;
};

/// Fails as saving would, if that is known beforehand.
struct SaveCostRequest {
    static constexpr std::string_view kName = "save-cost";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = SaveCost;

    std::string file;
    std::string layer;
};

/// Writes the edits up to `layer`. It is refused unless the file is the version that they were made on.
struct SaveDraftRequest {
    static constexpr std::string_view kName = "save-draft";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Edited;

    std::string file;
    std::string layer;
    /// If set, the file stays as it is, and this one is written or replaced.
    std::string output{};
};

void declareCommand(Syntax& command, EditRequest& request);

} // namespace h5prism::protocol
