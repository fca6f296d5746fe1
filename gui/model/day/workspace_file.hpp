// A window's work as a file; docs/guide/application.md describes the format.
#pragma once

#include "gui/model/display/field_of_view.hpp"
#include "gui/model/volume/measurement.hpp"

namespace tomodesk::gui {

struct SavedWorkspace {
    struct Entry {
        int id = 0, parent = 0;
        QString name, unit;
        std::filesystem::path file, scan;
        std::optional<FieldOfView> field;
        /// The options that shaped it from its parent.
        Job shaping;
    };

    /// A job file; empty if there is no job.
    std::filesystem::path job;
    /// Parents come first.
    QList<Entry> volumes;
    QList<Measurement> measurements;
    QList<std::filesystem::path> queue;
    /// Only the volume that is shown, the crosshair, the slices' window and colors, and the rendering are stored.
    ViewSettings view;
};

inline constexpr const char* workspaceExtension = ".tomodesk";

bool isWorkspaceFile(const std::filesystem::path& path);
/// Both throw InputError. Files in or below the workspace's folder are named relative to it.
SavedWorkspace loadWorkspace(const std::filesystem::path& file);
void saveWorkspace(const SavedWorkspace& workspace, const std::filesystem::path& file);

}  // namespace tomodesk::gui
