// The widgets that draw with VTK. Their headers stay out of ours, because they are slow to compile.
#pragma once

#include <QImage>
#include <QTransform>
#include <QWidget>
#include <memory>

#include "engine/core/progress.hpp"
#include "gui/model/display/colours.hpp"
#include "gui/model/display/histogram.hpp"
#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {

/// Call before the application exists.
void prepareOpenGl();

/// Behind every view, whatever the palette: gray values are judged best on a dark ground.
constexpr QColor viewBackground(0x12, 0x14, 0x18);

/// Draws one image. It ignores the mouse.
class ImageCanvas : public QWidget {
public:
    struct Content {
        Array values;  ///< as in Image; may be empty
        QTransform indexToWidget;
        Interval window;
        ColourMap colours;
        bool smooth = true;
    };

    explicit ImageCanvas(QWidget* parent);
    ~ImageCanvas() override;

    /// Draws again only if something differs.
    void present(const Content& content);

private:
    struct Scene;
    std::unique_ptr<Scene> scene_;
};

/// How far the keys turn a 3D view, in degrees of azimuth and elevation, and by what factor they zoom it.
std::optional<std::pair<QPointF, double>> cameraStep(int key);

/// Renders a volume, which the mouse and the keys turn, move and zoom.
class VolumeCanvas : public QWidget {
public:
    explicit VolumeCanvas(QWidget* parent);
    ~VolumeCanvas() override;

    /// `volume` is in host memory and may be empty. The transfer function spans `range`.
    void present(const Volume& volume, Interval range, const Rendering& rendering);
    void resetCamera();
    /// Turns the camera about z, and returns what it then sees.
    QImage turn(double degrees);
    /// Where the handle on the low or high face across an axis is drawn.
    QPoint handlePosition(int axis, bool high) const;

    /// The user has dragged the clipping box.
    std::function<void(const std::array<Interval, 3>&)> clipped;

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Scene;
    std::unique_ptr<Scene> scene_;
};

/// Writes frames of one size as Ogg Theora. It touches no view, so any thread may call it.
void writeMovie(const QList<QImage>& frames, const QString& path, Progress& progress);

}  // namespace tomodesk::gui
