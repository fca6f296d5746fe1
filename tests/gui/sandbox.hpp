#pragma once

#include <QSettings>
#include <QTemporaryDir>
#include <filesystem>

#include <functional>
#include "engine/io/volume.hpp"
#include "engine/job/phantom.hpp"
#include "engine/job/simulation.hpp"
#include "engine/run/opener.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {

inline Ellipsoid ball(Vec3 center, double radius, double attenuation) {
    return {center, {radius, radius, radius}, 0, attenuation};
}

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

    /// Saves the job of a scan with these settings, which may change its geometry too. Each view has its own parts.
    Job scanOf(const QString& name, const Job& settings,
               const std::function<std::vector<Ellipsoid>(Index view)>& partsIn) const {
        Progress progress;
        Job job = simulateScan(
            Job().set(keys::detector, *settings.find(keys::detector)).set(keys::views, *settings.find(keys::views)),
            path(name), progress);
        for (const auto& [option, value] : settings.values())
            if (option->step == Step::geometry || option->step == Step::align) job.set(option, value);
        saveJob(job, path(name));
        const Geometry geometry = Opener().open(job).resolved.scanGeometry;
        const Array frames = Array::allocate(geometry.stackShape());
        for (Index view = 0; view < geometry.viewCount(); ++view)
            projectPhantom(partsIn(view), geometry, view, {0, geometry.rows}, frames.block().row(view, 0));
        for (float& value : std::span(frames.block().data, frames.shape().count())) value = 50'000 * std::exp(-value);
        const Grid pixels = openVolume(job.scan(), progress).grid;
        writeVolume(job.scan(), frames, pixels, true, progress);
        return job;
    }

private:
    QTemporaryDir folder_;
};

}  // namespace tomodesk::gui
