// The options of the search, of time series and joined scans, and of a simulation.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section searchSection, seriesSection, simulationSection;
extern const Key<std::string> estimate, phantom;
extern const Key<Numbers> detector, heights;
extern const Key<double> views, noise, centerError, seed, viewsPerVolume, viewsBetweenVolumes, time;

}  // namespace tomodesk::keys
