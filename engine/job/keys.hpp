// The options of the search and of a simulation.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section searchSection, simulationSection;
extern const Key<std::string> estimate, phantom;
extern const Key<Numbers> detector;
extern const Key<double> views, noise, centerError, seed;

}  // namespace tomodesk::keys
