#include "ui/forms/form.hpp"

namespace h5prism::ui {

Form* makeSumForm(Session& session) { return new Form(session, "Sum", Icon::Sum, {}); }

} // namespace h5prism::ui
