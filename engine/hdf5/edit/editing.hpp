#pragma once

// Edits a file. The edits are made in a draft first (file/draft.hpp), so one that is refused costs no copy.
// Saving then writes the draft's bytes into a copy of the file, and runs no edit again.

#include "engine/core/job.hpp"
#include "engine/core/records/edits.hpp"

namespace h5prism::hdf5 {

struct Drafted {
    ShownDraft draft;
    /// The version that the file has for all who read it, while that draft is shown.
    FileVersion version;
    Change change;
};

/// Makes a draft with one more edit than the one whose newest layer is `previous`, which may be empty. It
/// changes neither the file nor that draft, so it can safely be run again.
[[nodiscard]] Drafted draftEdit(const std::string& file, const std::string& previous, const Edit& edit,
                                const std::string& layer, const Job& job);

/// Throws what would keep the draft from being saved in its own file.
[[nodiscard]] SaveCost costOfSaving(const std::string& file, const std::string& layer);

/// Where an edited file goes.
struct EditOutput {
    /// Empty for the edited file itself.
    std::string file{};
    /// Allows replacing another file.
    bool replace = false;
};

/// Throws FileChanged unless the file is still the one that the draft was made from.
void saveDraft(const std::string& file, const std::string& layer, const EditOutput& output, const Job& job);

/// Applies the edits in order and saves, or does nothing at all.
[[nodiscard]] std::vector<Change> editFile(const std::string& file, const std::vector<Edit>& edits,
                                           const EditOutput& output, const Job& job);

} // namespace h5prism::hdf5
