// The options of a back end.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section deviceSection;
extern const Key<std::string> device, precision, projector;

}  // namespace tomodesk::keys
