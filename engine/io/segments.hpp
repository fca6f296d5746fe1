// Scans of one sample at several heights that lie together.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "kernels/base/errors.hpp"

namespace tomodesk {

/// A folder holds more than one scan.
class SeveralScans : public InputError {
public:
    SeveralScans(const InputError& error, std::vector<std::filesystem::path> scans)
        : InputError(error), scans_(std::make_shared<const std::vector<std::filesystem::path>>(std::move(scans))) {}

    const std::vector<std::filesystem::path>& scans() const { return *scans_; }

private:
    std::shared_ptr<const std::vector<std::filesystem::path>> scans_;
};

/// The logs of the parts of a SkyScan connected scan, in their order; none unless this is the log of the whole.
std::vector<std::filesystem::path> connectedScans(const std::filesystem::path& log);

/// Such scans in natural order if they are connected, or named alike but for numbers and words such as "top"; else
/// none.
std::vector<std::filesystem::path> segmentsAmong(std::vector<std::filesystem::path> scans);

}  // namespace tomodesk
