#pragma once

#include "gui/model/result.hpp"
#include "gui/worker/lane.hpp"

namespace tomodesk::gui {

class Workbench;
struct SavedWorkspace;

/// Where the program keeps its own files.
QString dataFolder();

/// All that a workbench reads or writes besides its scan. No call waits for a worker.
class Files {
public:
    struct Recent {
        QString path;
        bool isVolume = false;

        bool operator==(const Recent&) const = default;
    };

    explicit Files(Workbench& workbench);

    Lane& lane() { return lane_; }
    const QList<Recent>& recent() const { return recent_; }
    void remember(const Recent& entry);

    /// One that would crowd the memory, or pass the job's `memory-limit`, stays in its file.
    void openVolume(const std::filesystem::path& path, const std::function<void(Result&)>& describe = {});
    /// The job, the volumes, their measurements and the queue. Volumes that are in no file go into a folder beside it.
    void saveWorkspace(const std::filesystem::path& file);
    /// In place of the volumes at hand. If it can't be read, all stays as it was.
    void openWorkspace(const std::filesystem::path& file);
    /// The one that was last saved or opened; may be empty.
    const std::filesystem::path& workspace() const { return workspace_; }
    void simulate();
    void saveJob(const std::filesystem::path& file, const std::function<void()>& saved = {});
    /// As the output options of `settings` say, and with the job that made it.
    void exportVolume(const ResultPointer& result, const std::filesystem::path& path, const Job& settings);
    /// Runs `write` on the file lane, unless `path` is something that the window reads, and reports how it went.
    void exportFile(const std::filesystem::path& path, const std::function<void(Progress&)>& write,
                    const std::function<void()>& written = {});
    /// A check for any thread. It throws InputError if `path` would replace what a job or a volume at hand is read
    /// from.
    std::function<void()> inputsSpared(const std::filesystem::path& path) const;

private:
    void restore(const SavedWorkspace& workspace, const Job& job, const QList<Result>& results);

    Workbench& workbench_;
    std::filesystem::path workspace_;
    QList<Recent> recent_;
    Lane lane_;
};

}  // namespace tomodesk::gui
