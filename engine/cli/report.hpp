#pragma once

#include <memory>
#include <string>

#include "engine/run/outputs/whole_job.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

/// What a command says when it ends: lines for people, or with --json one object.
class Report {
public:
    Report();
    ~Report();

    void say(const std::string& line);
    void set(const std::string& key, const Value& value);
    void setList(const std::string& key, const std::vector<std::string>& texts);
    /// Adds an object of texts to the list under `key`. Empty texts are left out.
    void append(const std::string& key, const std::vector<std::pair<std::string, std::string>>& fields);
    /// Adds the object of another run to the list under `key`. Its device becomes this one's.
    void append(const std::string& key, const Report& other, const Progress& progress);
    /// Under "health".
    void setHealth(const std::vector<Finding>& findings);
    /// Under "found", and a line for each value that changed.
    void setFound(const ResolvedJob& job);
    /// Under "options": each value with its origin.
    void setOptions(const ResolvedJob& job);

    /// With the time that `progress` has counted.
    void setDevice(const std::string& device, const Progress& progress);
    /// `what` follows the file's name in the line for people.
    void setFile(std::string_view key, const std::filesystem::path& file, std::string_view what);
    void setVolume(const std::filesystem::path& file, const Grid& grid, const std::optional<ValueWindow>& window);
    /// What a run would take, and its plan.
    void setForecast(const Forecast& forecast);
    void setMeasures(const Measures& measures);
    /// The files of the steps on the volume.
    void setSteps(const Job& job);
    void setOutcome(const Job& job, const FileRun& run, const Outcome& outcome, const Progress& progress);

    std::string text() const;
    /// With the warnings, the seconds and any residuals of `progress`.
    std::string json(const Progress& progress) const;

private:
    struct Content;
    std::unique_ptr<Content> content_;
};

}  // namespace tomodesk
