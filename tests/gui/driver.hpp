#pragma once

#include <QTest>
#include <QtWidgets>

#include "gui/panels/main_window.hpp"
#include "gui/views/image_view.hpp"
#include "gui/views/view_area.hpp"

namespace tomodesk::gui {

/// A window and a user of it. Mouse events enter at the top-level window, so they reach only what is really under
/// the pointer. What can't be found or doesn't happen throws.
class Driver {
public:
    explicit Driver(QSize size = {1366, 768});

    Workbench workbench;
    MainWindow window{workbench};

    void waitFor(const std::function<bool()>& condition, const char* what);
    /// Until all work is done and drawn.
    void settle();

    /// The visible widget with this object name, accessible name or text.
    template <class Widget>
    Widget& find(const QString& name, QWidget* within = nullptr) {
        for (Widget* widget : (within != nullptr ? within : &window)->findChildren<Widget*>())
            if (widget->isVisible() && isCalled(*widget, name)) return *widget;
        throw std::runtime_error("nothing visible is called " + name.toStdString());
    }
    QWidget& field(const QString& option) { return find<QWidget>(option); }
    /// The open menu, list or keypad.
    QWidget& popup();
    ImageView& view(Pane pane);

    void click(QWidget& widget, QPoint at);
    void click(const QString& button, QWidget* within = nullptr);
    void step(const QString& name) { click(name, &find<QWidget>("rail")); }
    void hover(QWidget& widget, QPoint at);
    void drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
    /// Between points of a pane's image.
    void drag(Pane pane, QPointF from, QPointF to, Qt::MouseButton button = Qt::LeftButton);
    void turnDial(const QString& option, int pixels);
    void wheel(QWidget& widget, int notches, Qt::KeyboardModifiers modifiers = {});
    void press(const QKeySequence& keys);
    /// Into an option's field; parts are separated by spaces.
    void type(const QString& option, const QString& text);
    /// The same with the field's keypad, and with the option's own separators.
    void tap(const QString& option, const QString& text);
    void openKeypad(const QString& option);
    /// Keys of the open keypad.
    void tapKeys(const QString& keys);
    /// In the open menu, the first item that starts so.
    void pick(const QString& item);
    /// In the menu beside the field with this label.
    void takeOffer(const QString& label, const QString& item);
    /// In the list with this accessible name, the first item that starts so.
    void choose(const QString& list, const QString& item);
    void answerWithPath(const std::filesystem::path& path);
    /// Clicks an entry of the folder that a file dialog shows, unless `name` is empty, and then accepts.
    void answerByMouse(const QString& name = {});
    void answer(QMessageBox::StandardButton button);
    void drop(const QList<std::filesystem::path>& paths);
    void drop(const std::filesystem::path& path) { drop(QList{path}); }

    /// Drops a scan and waits for it.
    void open(const std::filesystem::path& path);
    /// Writes a volume of 1 mm voxels about the origin, and opens it from the Start step.
    void openVolumeOf(const std::filesystem::path& file, Shape size, const std::function<double(Vec3)>& valueAt);
    void reconstruct();

    /// As it is on screen.
    QImage picture(QWidget& widget);
    QColor colourAt(Pane pane, QPointF point);

private:
    static bool isCalled(const QWidget& widget, const QString& name);
    void activate();
    /// Scrolled into sight, in the coordinates of its top-level window.
    QPoint reach(QWidget& widget, QPoint at);
};

/// The share of the pixels whose lightness is above `level`.
double shareBrighterThan(const QImage& picture, int level);

}  // namespace tomodesk::gui
