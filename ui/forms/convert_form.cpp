#include "ui/forms/form.hpp"

namespace h5prism::ui {

Form* makeConvertForm(Session& session) { return new Form(session, "Convert", Icon::Convert, {}); }

} // namespace h5prism::ui
