// What a field offers and says about its option, beyond the value.
#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// A button for values that need no typing: a file, a word such as auto, or one worked out from the scan.
/// Null if the option has none.
QWidget* makeOffers(Workbench& workbench, JobDocument& document, const Option& option);

struct Note {
    QString text;
    /// Neither the scan nor the user gave the value, and a wrong one spoils the volume.
    bool assumed = false;
};

Note noteOn(const Option& option, const ResolvedJob& job);
/// Names the options whose values are assumed; empty if none is.
QString describeGuesses(const ResolvedJob& job);

}  // namespace tomodesk::gui
