#pragma once

#include <QString>
#include <functional>

#include "engine/job/options/options.hpp"

class QWidget;

namespace tomodesk::gui {

/// Whether the option's values can be written in figures.
bool takesFigures(const Option& option);

/// Pops up below `anchor` with `text`, which the first key replaces. `entered` is not called if it is dismissed.
void showKeypad(QWidget& anchor, const Option& option, const QString& text,
                const std::function<void(const QString&)>& entered);

}  // namespace tomodesk::gui
