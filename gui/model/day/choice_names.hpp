#pragma once

#include <QString>

#include "engine/options/option.hpp"

namespace tomodesk::gui {

/// What the field calls one of an option's choices, such as "Filtered back-projection (FDK)" for fbp.
QString choiceName(const Option& option, const QString& choice);

}  // namespace tomodesk::gui
