#pragma once

#include "engine/estimate/health.hpp"
#include "engine/estimate/join/places.hpp"

namespace tomodesk {

class Opener;
enum class Search;

/// An Opener's part for jobs of several scans. Each scan has an opener of its own, and so its own search.
class Joiner {
public:
    explicit Joiner(Search search) : search_(search) {}

    /// The job with the scans of each input that holds several; nothing if it has one scan in all. `alone` is for that.
    std::optional<Job> ofSeveralScans(const Job& job, ScanOpener& alone);

    /// These take such a job, and are as in Opener.
    std::vector<std::filesystem::path> inputFiles(const Job& job);
    void decodeOnce(const Job& job, const std::filesystem::path& output);
    OpenedJob source(const Job& job);
    OpenedJob known(const Job& job);
    void search(const Job& job, const std::filesystem::path& output, const WorkspaceMaker& workspaceFor,
                Progress& progress);

private:
    /// What the places rest on.
    using Key = std::tuple<std::vector<ScanSource::Key>, std::vector<Geometry>, std::optional<Numbers>, bool, bool>;

    static Key keyOf(const Job& job, std::span<const OpenedJob> scans);
    std::vector<std::filesystem::path> scansIn(const Job& job, Index input, ScanOpener& opener);
    Opener& openerOf(Index input);
    std::vector<OpenedJob> knownScans(const Job& job);

    Search search_;
    std::vector<std::shared_ptr<Opener>> openers_;
    /// The scans in each folder or file that has been opened.
    std::map<std::filesystem::path, std::vector<std::filesystem::path>> segments_;
    StageCache<Key, FoundPlaces> places_;
};

}  // namespace tomodesk
