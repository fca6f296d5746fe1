// The public C++ interface; docs/reference/cpp.md describes it. Bad input throws std::invalid_argument.
#pragma once

#include "tomodesk/convert.hpp"
#include "tomodesk/measure.hpp"
#include "tomodesk/projector.hpp"
#include "tomodesk/scan.hpp"
