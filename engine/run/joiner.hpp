#pragma once

#include <deque>

#include "engine/estimate/estimates.hpp"
#include "engine/estimate/health.hpp"
#include "engine/estimate/join/places.hpp"

namespace tomodesk {

/// An Opener's part for jobs of several scans. Each scan is opened and searched by itself.
class Joiner {
public:
    /// The job with the scans of each input that holds several; nothing if it has one scan in all. `alone` is for that.
    std::optional<Job> ofSeveralScans(const Job& job, ScanOpener& alone);

    /// These take such a job, and are as in Opener and ScanOpener.
    std::vector<std::filesystem::path> inputFiles(const Job& given, const Job& job);
    void decodeOnce(const Job& job, const std::filesystem::path& output);
    void unpack(const Job& job, const std::filesystem::path& output, Progress& progress);
    OpenedJob source(const Job& job);
    OpenedJob known(const Job& job);
    void search(const Job& job, const WorkspaceMaker& workspaceFor, Progress& progress);

private:
    /// What the places rest on.
    using Key = std::tuple<std::vector<ScanSource::Key>, std::vector<Geometry>, std::optional<Numbers>, bool, bool>;
    struct Part {
        ScanOpener opener;
        Estimates estimates;
    };

    static Key keyOf(const Job& job, std::span<const OpenedJob> scans);
    std::vector<std::filesystem::path> scansIn(const Job& job, Index input, ScanOpener& opener);
    Part& partOf(Index input);
    std::vector<OpenedJob> knownScans(const Job& job);

    std::deque<Part> parts_;
    /// The scans in each folder or file that has been opened.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> segments_;
    StageCache<Key, FoundPlaces> places_;
};

/// As examine, for each scan. What no search has found is said once, of the first scan that shows it.
void examineJoined(const OpenedJob& job, Health& health, Progress& progress);

}  // namespace tomodesk
