// What a job reads, which no output may replace.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "engine/job/job.hpp"

namespace tomodesk {

class ScanOpener;

/// An output's checkpoint folder has its name and this.
inline constexpr const char* checkpointSuffix = ".checkpoint";

/// The scan and all that options name, with every file that those are read from. Throws if the scan can't be opened.
std::vector<std::filesystem::path> inputFiles(ScanOpener& opener, const Job& job,
                                              Command command = Command::reconstruct);
/// The same, but without opening the scan: it and its flats and darks are there by name alone.
std::vector<std::filesystem::path> namedInputs(const Job& job);

/// Files and folders, known by what they are and not by how they are spelt.
class ProtectedFiles {
public:
    ProtectedFiles() = default;
    explicit ProtectedFiles(std::span<const std::filesystem::path> inputs) { add(inputs); }

    /// They need not exist yet.
    void add(std::span<const std::filesystem::path> inputs);

    /// Throws InputError if `output`, or its checkpoint folder, is one of them or a folder that holds one.
    void checkSpared(const std::filesystem::path& output) const;

private:
    /// The device and the inode.
    using Identity = std::pair<std::uint64_t, std::uint64_t>;

    /// HDF5 files may lead to others that the job never reads. Finding those takes time, and matters only if they
    /// exist.
    const ProtectedFiles& linked() const;
    void addPlace(const std::filesystem::path& place, const std::filesystem::path& input);
    void addFoldersAbove(const std::filesystem::path& place, const std::filesystem::path& input);
    /// The input that would go with `place`; null if there is none.
    const std::filesystem::path* lostWith(const std::filesystem::path& place) const;

    /// Each gives an input that would go with it.
    std::map<Identity, std::filesystem::path> present_;
    std::map<std::filesystem::path, std::filesystem::path> absent_;
    std::set<std::string> foldersSeen_;
    std::vector<std::filesystem::path> inputs_;
    mutable std::shared_ptr<const ProtectedFiles> linked_;
};

}  // namespace tomodesk
