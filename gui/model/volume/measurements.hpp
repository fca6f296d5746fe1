#pragma once

#include "gui/model/gallery.hpp"
#include "gui/model/volume/measurement.hpp"

namespace tomodesk::gui {

class Workbench;

/// The measurements that a workbench keeps with its volumes.
class Measurements {
public:
    explicit Measurements(Workbench& workbench) : workbench_(workbench) {}

    const QList<Measurement>& all() const { return all_; }
    /// Those of the volume that is shown.
    QList<Measurement> shown() const;
    /// Null if there is none.
    const Measurement* find(int id) const;
    const Measurement* selected() const { return find(selected_); }
    /// Some have changed since they were saved.
    bool modified() const { return !all_.isEmpty() && all_ != saved_; }
    void markSaved(const QList<Measurement>& saved) { saved_ = saved; }

    /// Adds and selects it, or replaces the one with its id. With its `slice`, a box gets its statistics. Returns its
    /// id.
    int store(Measurement measurement, const ImagePointer& slice = {});
    void rename(int id, const QString& name);
    void remove(int id);
    /// Drops those whose volume is gone, and any that lacks points unless it is still being drawn.
    void prune();
    /// Selects it, and shows its plane.
    void goTo(int id);

private:
    Workbench& workbench_;
    QList<Measurement> all_, saved_;
    int lastId_ = 0, selected_ = 0;
};

}  // namespace tomodesk::gui
