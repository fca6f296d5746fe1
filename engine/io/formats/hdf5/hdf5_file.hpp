#pragma once

#include <memory>
#include <vector>

#include "engine/io/formats/images/image_stack.hpp"

namespace tomodesk {

/// A file to read with the HDF5 library, which one thread at a time may enter. Failures are InputErrors that name the
/// file and the dataset.
class Hdf5File {
public:
    /// `cacheBytes` is as in ScanReading.
    explicit Hdf5File(const std::filesystem::path& path, std::optional<Index> cacheBytes = {});

    /// Whether `name` is there and is not an empty dataset. A link that leads nowhere is an error.
    bool has(const std::string& name) const;
    /// A 2D or 3D dataset, after a check that all of it was written and can be decoded.
    ImageStack images(const std::string& name) const;
    std::vector<double> numbers(const std::string& name) const;
    /// A dataset of one string, or nothing.
    std::string text(const std::string& name) const;
    /// The full names of the groups in `parent`, which is empty for the root. Links that lead nowhere are left out.
    std::vector<std::string> groups(const std::string& parent) const;
    /// The same for its datasets.
    std::vector<std::string> datasets(const std::string& parent) const;
    struct Listed {
        std::string name;
        /// Of one image.
        Index pixels = 0;
        bool isStack = false;
    };
    /// The 2D and 3D datasets of numbers in all groups, each under one of its names.
    std::vector<Listed> imageDatasets() const;
    /// A dataset's or a group's text attribute, or nothing.
    std::string attribute(const std::string& name, const std::string& key) const;
    /// An attribute of a few numbers, or nothing.
    std::vector<double> numberAttribute(const std::string& name, const std::string& key) const;

    const std::filesystem::path& path() const;
    /// For messages: `name` and the file.
    std::string subject(const std::string& name) const;
    /// Itself, and every other file that the calls so far have drawn on.
    std::vector<std::filesystem::path> files() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace tomodesk
