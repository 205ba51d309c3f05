#include "ui/forms/form.hpp"

namespace h5prism::ui {

Form* makeContractForm(Session& session) { return new Form(session, "Contract", Icon::Contract, {}); }

} // namespace h5prism::ui
