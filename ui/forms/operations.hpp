#pragma once

// The one list of operations. The Operations panel, the Compute menu and --panel all follow from it.

#include "ui/theme/icons.hpp"

#include <array>

namespace h5prism::ui {

class Form;
class Session;

enum class Operation { Sum, Convert, Contract, Compare };

// Each form is in a file of its own, and is made when it is first shown.
[[nodiscard]] Form* makeSumForm(Session& session);
[[nodiscard]] Form* makeConvertForm(Session& session);
[[nodiscard]] Form* makeContractForm(Session& session);
[[nodiscard]] Form* makeCompareForm(Session& session);

struct OperationEntry {
    Operation id;
    const char* name; ///< In lower case, it is also the word for --panel.
    const char* key;
    Icon glyph;
    Form* (*makeForm)(Session&);
};

inline constexpr auto kOperations = std::to_array<OperationEntry>({
    {Operation::Sum, "Sum", "Alt+1", Icon::Sum, makeSumForm},
    {Operation::Convert, "Convert", "Alt+2", Icon::Convert, makeConvertForm},
    {Operation::Contract, "Contract", "Alt+3", Icon::Contract, makeContractForm},
    {Operation::Compare, "Compare", "Alt+4", Icon::Compare, makeCompareForm},
});

} // namespace h5prism::ui
