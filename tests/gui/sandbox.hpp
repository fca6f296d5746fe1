#pragma once

#include <QSettings>
#include <QTemporaryDir>
#include <filesystem>

#include "engine/job/simulation.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

/// A temporary folder that also takes the settings and data of the workbenches made while it lives.
class Sandbox {
public:
    Sandbox() {
        qputenv("XDG_DATA_HOME", path("data").c_str());
        qputenv("XDG_CONFIG_HOME", path("settings").c_str());
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.filePath("settings"));
    }

    std::filesystem::path path(const QString& name) const { return pathFrom(folder_.filePath(name)); }

    /// The job file of a small cone-beam scan.
    std::filesystem::path scan(const QString& name, std::string_view phantom = "shepp-logan") const {
        Progress progress;
        simulateScan(Job().setText(keys::detector, "48x40").setText(keys::views, "60").setText(keys::phantom, phantom),
                     path(name), progress);
        return path(name);
    }

private:
    QTemporaryDir folder_;
};

}  // namespace tomodesk::gui
