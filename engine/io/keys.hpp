// The options that say what a scan's files hold, how a volume is stored, and what stays in memory or on the disk.
#pragma once

#include "engine/options/option.hpp"

namespace tomodesk::keys {

extern Section frameSection, readingSection, flatFieldSection, outputSection, budgetSection;
extern const Key<std::string> rotateImages, mirrorImages, skipViews, raw, stackOrder, values, skipFlats, skipDarks,
    outputType;
extern const Key<Numbers> cropColumns, cropRows, rawSize, outputWindow;
extern const Key<double> bin, viewStep, rawHeader, flat, dark;
extern const Key<double> memoryLimit, gpuMemoryLimit;
extern const Key<std::filesystem::path> scratch;
/// These belong to a run, and not to the job that is saved.
extern const Key<std::filesystem::path> output;
extern const Option overwrite, resume;

}  // namespace tomodesk::keys
