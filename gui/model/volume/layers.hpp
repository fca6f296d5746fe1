// What a segmentation shows in color over its volume.
#pragma once

#include "engine/run/volume/analysis.hpp"
#include "gui/model/gallery.hpp"

namespace tomodesk::gui {

/// Overlay::thickness needs the analysis to have one.
LayerPointer makeLayer(Overlay overlay, const Analysis& analysis, Progress& progress);

}  // namespace tomodesk::gui
