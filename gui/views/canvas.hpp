// The widgets that draw with VTK. Their headers stay out of ours, because they are slow to compile.
#pragma once

#include <QImage>
#include <QTransform>
#include <QWidget>
#include <memory>

#include "gui/model/display/colours.hpp"
#include "gui/model/display/histogram.hpp"
#include "gui/model/display/sampling.hpp"
#include "gui/model/gallery.hpp"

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

    struct Content {
        /// In host memory; may be empty.
        Volume volume;
        /// What the transfer function spans.
        Interval range;
        /// Settled.
        Rendering rendering;
        /// In place of the volume's own colors; may be null.
        LayerPointer layer;
    };

    void present(const Content& content);
    void resetCamera();
    /// Turns the camera about z.
    void turn(double degrees);
    /// What the camera sees, with no handles. Only one that is `toScale`, with no perspective, has pixels per mm.
    std::pair<QImage, double> picture(QSize size, bool toScale);

    /// The user has dragged the clipping box.
    std::function<void(const std::array<Interval, 3>&)> clipped;

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Scene;
    std::unique_ptr<Scene> scene_;
};

}  // namespace tomodesk::gui
