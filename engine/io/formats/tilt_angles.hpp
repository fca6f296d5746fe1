#pragma once

#include "engine/io/stored_scan.hpp"

namespace tomodesk {

/// Gives an MRC stack the angles of the .tlt or else the .rawtlt file of its name, if there is one.
void addTiltAngles(StoredScan& scan);

}  // namespace tomodesk
