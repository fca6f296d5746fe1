// The public C++ interface; docs/cpp.md describes it. Bad input throws std::invalid_argument.
#pragma once

#include "tomodesk/projector.hpp"
#include "tomodesk/scan.hpp"
