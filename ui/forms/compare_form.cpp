#include "ui/forms/form.hpp"

namespace h5prism::ui {

Form* makeCompareForm(Session& session) { return new Form(session, "Compare", Icon::Compare, {}); }

} // namespace h5prism::ui
