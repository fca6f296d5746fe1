#pragma once

#include <QString>
#include <memory>

#include "engine/io/volume.hpp"
#include "engine/io/volume_draft.hpp"
#include "gui/model/display/field_of_view.hpp"
#include "gui/model/loaded_scan.hpp"

namespace tomodesk::gui {

/// A volume as it stood at one moment. Later states of it have the same `id`.
struct Result {
    enum class State { running, stopped, complete };

    int id = 0;
    QString name;
    /// What it was made from; null for a volume from a file.
    std::shared_ptr<const LoadedScan> scan;
    State state = State::complete;
    /// In memory or on disk.
    Volume volume;
    /// The planes that hold values.
    Range planes;
    std::vector<double> residuals;
    Histogram histogram;
    /// For the volume rendering, and for a first look at planes that are slow to read. It comes after the run has
    /// ended.
    Volume reduced;
    /// Of its values; empty if that is unknown.
    QString unit;
    /// The scan that it is listed under, and a file that holds just these values. Either may be empty.
    std::filesystem::path source, file;
    std::optional<FieldOfView> field;
    /// The volume that it was shaped from, if any, and the options that did it.
    int parent = 0;
    Job shaping;

    /// From a file, where it stays if it would crowd the memory or pass the job's `memory-limit`.
    static Result read(const std::filesystem::path& path, const Job& job, Progress& progress);

    /// Between `unit` and the engine's spelling of it.
    static QString shownUnit(const std::string& unit) { return unit == "1/mm" ? "/mm" : QString::fromStdString(unit); }
    static std::string engineUnit(const QString& unit) { return unit == "/mm" ? "1/mm" : unit.toStdString(); }
    std::string engineUnit() const { return engineUnit(unit); }

    bool solid() const {
        return std::min({volume.grid.size.columns, volume.grid.size.rows, volume.grid.size.planes}) > 1;
    }
    bool renderable() const { return solid() && reduced.values; }
    /// With its number and state, for a list.
    QString title() const;
    /// How to write it to `path` with the output options of `settings`, recording the job that gives just this volume.
    VolumeOutput output(const std::filesystem::path& path, const Job& settings) const;
};

using ResultPointer = std::shared_ptr<const Result>;

/// Such as "FDK, hann" or "SIRT".
QString methodName(const ResolvedJob& job);

}  // namespace tomodesk::gui
