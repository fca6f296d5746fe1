#pragma once

#include <QStringList>

#include "gui/model/gallery.hpp"
#include "gui/model/health_check.hpp"
#include "gui/model/job_document.hpp"
#include "gui/model/recovery.hpp"
#include "gui/model/runs.hpp"

namespace tomodesk::gui {

/// All the state of a window. Widgets show it, and call it when the user acts; no call waits for a worker.
class Workbench : public QObject {
    Q_OBJECT

public:
    struct Recent {
        QString path;
        bool isVolume = false;

        bool operator==(const Recent&) const = default;
    };

    Workbench();

    JobDocument& document() { return document_; }
    /// The settings of the next simulated scan.
    JobDocument& simulation() { return simulation_; }
    Messages& messages() { return messages_; }
    Runs& runs() { return runs_; }
    const Runs& runs() const { return runs_; }
    Gallery& gallery() { return gallery_; }
    const Gallery& gallery() const { return gallery_; }
    Recovery& recovery() { return recovery_; }
    HealthCheck& health() { return health_; }
    /// Opens, simulates and writes volumes, pictures and movies.
    Lane& fileLane() { return files_; }

    /// Null until one is open. It follows the document after a moment.
    const std::shared_ptr<const LoadedScan>& scan() const { return scan_; }
    /// The scan does not hold all that will be found for the document yet.
    bool searching() const { return jobs_.holds("resolve") || jobs_.holds("search"); }
    /// Why the job can't run; empty if it can.
    QString obstacle() const;
    /// What is wrong with an option's value; empty if nothing is.
    QString problemWith(std::string_view name) const;
    const QStringList& devices() const { return devices_; }
    const QList<Recent>& recent() const { return recent_; }
    /// Those whose work the user may be waiting for, the likeliest first.
    QList<Lane*> lanes();
    bool busy();

    /// A scan, a job file, or a volume that tomodesk wrote. If that fails, all stays as it was.
    void open(const std::filesystem::path& path);
    /// Unsaved, unless `file` holds it.
    void open(const Job& job, const std::filesystem::path& file = {}, const std::function<void()>& opened = {});
    /// One that would crowd the memory, or pass the job's `memory-limit`, stays in its file.
    void openVolume(const std::filesystem::path& path);
    void simulate();
    /// Gives the centre and the tilt back to the data.
    void findAxis();
    void saveJob(const std::filesystem::path& file, const std::function<void()>& saved = {});
    /// As the output options of `settings` say, and with the job that made it.
    void exportVolume(const ResultPointer& result, const std::filesystem::path& path, const Job& settings);
    /// Runs `write` on the file lane, unless `path` is something that the window reads, and reports how it went.
    void exportFile(const std::filesystem::path& path, const std::function<void(Progress&)>& write,
                    const std::function<void()>& written = {});
    /// A check for any thread. It throws InputError if `path` would replace what a job or a volume at hand is read
    /// from.
    std::function<void()> inputsSpared(const std::filesystem::path& path) const;

    /// Runs the job, or queues it, on its files as they are now. With an `output`, the volume is then written there.
    void reconstruct(const std::filesystem::path& output = {});
    /// With the latest run: to its end if it was stopped, else for more iterations.
    void goOn();
    /// Whether `latest` has had all the iterations that the job asks for.
    bool needsMoreIterations(const Result& latest) const;

    /// Shows a raw projection alone, until `takeAir` or the choice of another tool or view.
    void pickAir(Tool tool);
    /// Sets the flat's level, or the patch of air, from these columns and rows of it.
    void takeAir(const QRectF& region);

    const ViewSettings& view() const { return view_; }
    void editView(const std::function<void(ViewSettings&)>& edit);
    template <class T, class U>
    void setView(T ViewSettings::* member, const U& value) {
        editView([&](ViewSettings& view) { view.*member = value; });
    }
    bool canShow(Page page) const;
    void showPage(Page page);

    /// The result that the slices come from; null while they are live.
    ResultPointer shownResult() const;
    /// Of that result, or else of the job.
    std::optional<Grid> shownGrid() const;
    /// On a voxel of that grid.
    Vec3 crosshair() const;
    Index sinogramRow() const;
    Index frameIndex() const;
    /// Null if there is none.
    ImagePointer image(Pane pane) const;
    /// What the window of a scale is chosen from.
    Histogram histogram(Scale scale) const;
    Interval window(Scale scale) const;

    /// Where a pane stands among the slices, views, rows or candidates that it can show.
    struct Place {
        Index index = 0, count = 0;
    };
    Place place(Pane pane) const;
    void moveTo(Pane pane, Index index);

Q_SIGNALS:
    void changed();
    /// Only the progress of some work has changed.
    void progressed();

private:
    void adopt(const std::shared_ptr<const LoadedScan>& scan, const Job& saved, const std::filesystem::path& file);
    void resolve();
    void show(const std::shared_ptr<const LoadedScan>& scan);
    /// Does it once `scan_` has caught up with the document.
    void whenResolved(const std::function<void()>& action);
    /// The same, but if the scan's files have changed, they are first opened again.
    void whenCurrent(const std::function<void()>& action);
    void remember(const Recent& entry);
    void sync();
    Request requestFor(Pane pane) const;
    Request sliceRequest(Pane pane) const;
    Request referenceRequest() const;
    Request projectionRequest(Pane pane) const;

    JobDocument document_, simulation_;
    Messages messages_;
    ViewSettings view_;
    std::shared_ptr<const LoadedScan> scan_;
    /// Why the document's job could not be resolved at all.
    QString unresolved_;
    int openings_ = 0;
    QStringList devices_;
    QList<Recent> recent_;
    Recovery recovery_;
    Runs runs_{messages_};
    Gallery gallery_{messages_};
    HealthCheck health_;
    KeptPipeline pipeline_{Pipeline::Search::wanted};
    Lane jobs_, files_;
};

}  // namespace tomodesk::gui
