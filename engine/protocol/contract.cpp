#include "engine/protocol/contract.hpp"

namespace h5prism::protocol {

void declareCommand(Syntax& command, ContractRequest& request) {
    command.describe("contract", "Multiply and sum datasets, in NumPy's einsum notation",
                     {"contract 'ijk,ijk->i' demo.h5::/volume demo.h5::/volume",
                      "contract 'ij,kj->ik' 'demo.h5::/volume[0]' 'demo.h5::/volume[1]' -o product.h5::/gram",
                      "contract 'ijk,ljk->il' demo.h5::/volume demo.h5::/volume --plan"});
    Option& expression =
        command.argument("EXPRESSION", "The einsum subscripts, such as 'ij,jk->ik'", request.expression);
    expression.format = [&text = request.expression](SharedOptions& /*shared*/) {
        return OptionValues{text.starts_with('-') ? " " + text : text}; // "->" would read as an option.
    };
    command.argument("SOURCE", "The operands: one file.h5::/dataset for each term of the expression",
                     request.operands);
    ContractOptionsFor<Source>& options = request.options;
    command.option("--conj", "0,2", "Conjugate these operands, counted from 0", options.conjugate);
    command.option("--alpha", "X", "A factor for the product, such as 0.5 or 1-2j", options.alpha);
    command.option("--add", "SOURCE", "Add this source to the product; it is broadcast as in NumPy",
                   options.addend);
    command.option("--beta", "X", "A factor for the source that --add names", options.beta).needs = "--add";
    command.choice("--compute", kComputeTypeNames,
                   "The precision of the arithmetic and the result (default: that of the operands)",
                   options.compute);
    command.option("--algorithm", "NAME",
                   "Use direct, tiled, blas or blas64 (default: the one expected to be quickest)",
                   options.preference.algorithm);
    command.choice("--workspace", kWorkspacePreferenceNames,
                   "The algorithm's scratch memory: as little as possible, about three times the size of the "
                   "tensors, or as much as is quickest",
                   options.preference.workspace);
    command.output(request.output);
}

} // namespace h5prism::protocol
