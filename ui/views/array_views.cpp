#include "ui/views/view.hpp"

namespace h5prism::ui {

std::vector<View*> makeArrayViews(Session& /*session*/) { return {}; }

} // namespace h5prism::ui
