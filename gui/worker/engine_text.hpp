#pragma once

#include <QString>
#include <string_view>

namespace tomodesk::gui {

/// The engine's text, with each option that it mentions named by the label of its field.
QString qt(std::string_view text);

}  // namespace tomodesk::gui
