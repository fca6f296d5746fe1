// The folder OUTPUT.checkpoint, which holds a run's draft and what it has saved. See docs/guide/large-scans.md.
#pragma once

#include <filesystem>
#include <map>

#include "engine/run/checkpoints/fingerprint.hpp"

namespace tomodesk {

/// One record: planes of the draft that are finished, or a solver's state after some iterations.
struct Saved {
    Fingerprint inputs;
    Range planes;
    /// One for each iteration.
    std::vector<double> residuals;
    std::map<std::string, double> numbers;
    /// For each of `planes`, how many voxels a stated window clipped. Empty for floats, and in version 1.
    std::vector<Index> clipped;
};

class CheckpointFolder {
public:
    static std::filesystem::path of(const std::filesystem::path& output);
    /// The records of an output's folder, if it has one. Throws InputError for one that is damaged or of a later
    /// version.
    static std::vector<Saved> recordsOf(const std::filesystem::path& output);

    /// The `owner` makes the folder, and throws InputError if another run is using it.
    CheckpointFolder(const std::filesystem::path& output, bool owner);
    /// Removes the folder unless something is saved in it.
    ~CheckpointFolder();
    CheckpointFolder(const CheckpointFolder&) = delete;
    CheckpointFolder& operator=(const CheckpointFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    bool hasRecords() const;
    /// Whole or not at all. It replaces the record that starts at the same plane.
    void write(const Saved& record) const;

    std::filesystem::path arrayFile(Index iterations, const std::string& name) const;
    void removeArraysBut(Index iterations) const;
    void removeDraft() const;
    /// Removes all that a run writes, and nothing else.
    void clear() const;

private:
    std::filesystem::path path_;
    int lock_ = -1;
};

}  // namespace tomodesk
