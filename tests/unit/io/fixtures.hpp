#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/io/stored_scan.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

namespace fs = std::filesystem;

/// Gives a test a folder with a non-ASCII name, and fails it if a library prints anything.
class FileTest : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    fs::path put(const fs::path& name, std::string_view content) const;
    /// The names in the folder, hidden ones too, sorted.
    std::vector<std::string> listing(const fs::path& subfolder = "") const;

    fs::path folder;
    Progress progress;
};

std::string contentOf(const fs::path& path);
void cutOff(const fs::path& path, Index bytes);

/// Expects an InputError whose message holds each of `words`.
void expectRefusal(const std::function<void()>& work, const std::vector<std::string>& words);

/// As a job does that gives no option in their place.
void throwFatalDoubts(const StoredScan& scan);

/// Whole numbers from `first` to `first` + 100, which every sample type can hold.
std::vector<float> pattern(Shape shape, int first = 0);

/// Expects the values in the whole array, and in a part of each plane.
void expectValues(const Array& array, Shape shape, const std::vector<float>& values);

template <class Sample>
std::string bytesOf(const std::vector<float>& values, bool bigEndian = false) {
    std::string bytes;
    for (const float value : values) {
        const auto sample = static_cast<Sample>(value);
        const std::string one(reinterpret_cast<const char*>(&sample), sizeof sample);
        bytes += bigEndian ? std::string(one.rbegin(), one.rend()) : one;
    }
    return bytes;
}

struct TiffKind {
    const char* mode = "w";
    int bits = 16, format = 1, compression = 1, samples = 1;
    Index tile = 0, stripRows = 3;
    std::string description;
    double resolution = 0;
    bool whiteIsZero = false;
};

void writeTiff(const fs::path& path, Shape shape, std::string samples, const TiffKind& kind = {});
void writePng16(const fs::path& path, Shape shape, const std::vector<float>& values, bool interlaced = false);
std::string gzipped(std::string_view content);

}  // namespace tomodesk
