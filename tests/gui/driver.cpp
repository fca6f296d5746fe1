#include "driver.hpp"

#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

/// A change climbs one layout with each pass of the event loop, and could move a button between press and release.
void finishLayouts() {
    constexpr int deepestNesting = 20;
    for (int pass = 0; pass < deepestNesting; ++pass)
        QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
}

}  // namespace

Driver::Driver(QSize size) {
    window.setWindowState(Qt::WindowNoState);
    window.setGeometry({QPoint(), size});
    window.show();
    window.activateWindow();
    waitFor([this] { return window.windowHandle()->isExposed(); }, "the window");
    settle();
}

void Driver::waitFor(const std::function<bool()>& condition, const char* what) {
    constexpr int patienceMilliseconds = 300'000;
    if (!QTest::qWaitFor(condition, patienceMilliseconds))
        throw std::runtime_error(fmt::format("waited in vain for {}", what));
}

void Driver::settle() {
    do {
        waitFor([this] { return !workbench.busy(); }, "the end of all work");
        QTest::qWait(10);
    } while (workbench.busy());
}

bool Driver::isCalled(const QWidget& widget, const QString& name) {
    const auto* button = qobject_cast<const QAbstractButton*>(&widget);
    return widget.objectName() == name || widget.accessibleName() == name ||
           (button != nullptr && button->text().remove('&') == name);
}

QWidget& Driver::popup() {
    QWidget* open = QApplication::activePopupWidget();
    require(open != nullptr, "something has popped up");
    waitFor([open] { return open->windowHandle()->isExposed(); }, "the popup");
    return *open;
}

ImageView& Driver::view(Pane pane) {
    ImageView* found = window.views().viewOf(pane);
    require(found != nullptr, "the pane is on screen");
    return *found;
}

QPoint Driver::reach(QWidget& widget, QPoint at) {
    finishLayouts();
    for (QWidget* parent = &widget; !parent->isWindow(); parent = parent->parentWidget())
        if (auto* scroll = qobject_cast<QScrollArea*>(parent)) scroll->ensureWidgetVisible(&widget);
    return widget.mapTo(widget.window(), at);
}

void Driver::activate() {
    window.activateWindow();
    waitFor([this] { return window.isActiveWindow(); }, "the focus");
}

void Driver::click(QWidget& widget, QPoint at) {
    // Xvfb has no window manager to hand the focus back after a dialog, and Qt closes popups once it notices.
    if (widget.window() == &window && !window.isActiveWindow()) activate();
    QTest::mouseClick(widget.window()->windowHandle(), Qt::LeftButton, {}, reach(widget, at));
    QCoreApplication::processEvents();
}

void Driver::click(const QString& button, QWidget* within) {
    QCoreApplication::processEvents();
    auto& found = find<QAbstractButton>(button, within);
    if (!found.isEnabled()) throw std::runtime_error(button.toStdString() + " is disabled");
    click(found, {std::min(found.width() / 2, 10), found.height() / 2});
}

void Driver::hover(QWidget& widget, QPoint at) {
    QTest::mouseMove(widget.window()->windowHandle(), reach(widget, at));
}

void Driver::drag(QWidget& widget, QPoint from, QPoint to, Qt::MouseButton button) {
    constexpr int steps = 4;
    const QPoint start = reach(widget, from);
    QTest::mousePress(window.windowHandle(), button, {}, start);
    for (int step = 1; step <= steps; ++step)
        QTest::mouseMove(window.windowHandle(), start + (to - from) * step / steps);
    QTest::mouseRelease(window.windowHandle(), button, {}, start + to - from);
    settle();
}

void Driver::drag(Pane pane, QPointF from, QPointF to, Qt::MouseButton button) {
    const QTransform toWidget = view(pane).pointToWidget();
    drag(view(pane), toWidget.map(from).toPoint(), toWidget.map(to).toPoint(), button);
}

void Driver::turnDial(const QString& option, int pixels) {
    auto& dial = find<QWidget>("dial", &field(option));
    drag(dial, dial.rect().center(), dial.rect().center() + QPoint(pixels, 0));
}

void Driver::wheel(QWidget& widget, int notches, Qt::KeyboardModifiers modifiers) {
    QTest::wheelEvent(window.windowHandle(), reach(widget, widget.rect().center()),
                      {0, notches * QWheelEvent::DefaultDeltasPerStep}, {}, modifiers);
    settle();
}

void Driver::press(const QKeySequence& keys) {
    activate();
    QTest::keySequence(window.windowHandle(), keys);
}

void Driver::type(const QString& option, const QString& text) {
    const QList<QLineEdit*> edits = field(option).findChildren<QLineEdit*>();
    const QStringList parts = edits.size() > 1 ? text.split(' ') : QStringList{text};
    for (qsizetype at = 0; at < edits.size(); ++at) {
        click(*edits[at], {6, 8});
        edits[at]->selectAll();
        QTest::keyClick(edits[at], Qt::Key_Delete);
        QTest::keyClicks(edits[at], parts[at]);
    }
    QTest::keyClick(edits.last(), Qt::Key_Return);
    settle();
}

void Driver::openKeypad(const QString& option) {
    click("Keypad for " + qt(tomodesk::option(option.toStdString()).label));
}

void Driver::tapKeys(const QString& keys) {
    for (const QChar key : keys) click(key, &popup());
}

void Driver::tap(const QString& option, const QString& text) {
    openKeypad(option);
    tapKeys(text);
    click("Set", &popup());
    settle();
}

void Driver::pick(const QString& item) {
    auto& menu = dynamic_cast<QMenu&>(popup());
    const QList<QAction*> actions = menu.actions();
    const auto found =
        std::ranges::find_if(actions, [&](QAction* action) { return action->text().remove('&').startsWith(item); });
    require(found != actions.end(), "the menu has the item");
    hover(menu, menu.actionGeometry(*found).center());
    click(menu, menu.actionGeometry(*found).center());
    settle();
}

void Driver::takeOffer(const QString& label, const QString& item) {
    click("Choose for " + label);
    pick(item);
}

void Driver::choose(const QString& list, const QString& item) {
    auto& box = find<QComboBox>(list);
    const int index = box.findText(item, Qt::MatchStartsWith);
    require(index >= 0, "the list has the item");
    finishLayouts();
    click(box, {box.width() - 8, box.height() / 2});
    popup();
    QAbstractItemView& items = *box.view();
    const QModelIndex wanted = box.model()->index(index, 0);
    items.scrollTo(wanted);
    // A list ignores a click that comes at once from where it was opened.
    const QPoint at(12, items.visualRect(wanted).center().y());
    hover(*items.viewport(), at);
    click(*items.viewport(), at);
    require(QApplication::activePopupWidget() == nullptr, "the list has closed");
    settle();
}

void Driver::answerWithPath(const std::filesystem::path& path) {
    auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
    require(dialog != nullptr, "a file is asked for");
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(pathText(path));
    static_cast<QDialog*>(dialog)->accept();
    QCoreApplication::processEvents();
}

void Driver::answerByMouse(const QString& name) {
    auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
    require(dialog != nullptr, "a file is asked for");
    waitFor([dialog] { return dialog->windowHandle()->isExposed(); }, "the dialog");
    if (!name.isEmpty()) {
        auto& files = find<QTreeView>("treeView", dialog);
        const auto entries = [&] {
            return files.model()->match(files.model()->index(0, 0, files.rootIndex()), Qt::DisplayRole, name, 1,
                                        Qt::MatchExactly);
        };
        // The folder is read and sorted in the background, so an entry may move under the pointer.
        waitFor(
            [&] {
                if (!entries().isEmpty()) click(*files.viewport(), files.visualRect(entries().first()).center());
                return dialog->selectedFiles().value(0).endsWith('/' + name);
            },
            "the file's entry");
    }
    const auto& buttons = find<QDialogButtonBox>("buttonBox", dialog);
    QPushButton* accept = buttons.button(dialog->acceptMode() == QFileDialog::AcceptSave ? QDialogButtonBox::Save
                                                                                         : QDialogButtonBox::Open);
    click(*accept, accept->rect().center());
    settle();
}

void Driver::answer(QMessageBox::StandardButton button) {
    auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    require(box != nullptr && box->button(button) != nullptr, "a question with this answer is asked");
    QTest::mouseClick(box->button(button), Qt::LeftButton);
    QCoreApplication::processEvents();
}

void Driver::drop(const QList<std::filesystem::path>& paths) {
    QList<QUrl> urls;
    for (const std::filesystem::path& path : paths) urls << QUrl::fromLocalFile(pathText(path));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(QRectF(window.rect()).center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release(window.rect().center(), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &enter);
    QCoreApplication::sendEvent(&window, &release);
}

void Driver::open(const std::filesystem::path& path) {
    drop(path);
    settle();
}

void Driver::openVolumeOf(const std::filesystem::path& file, Shape size, const std::function<double(Vec3)>& valueAt) {
    const Grid grid = Grid::centred(size, {1, 1, 1});
    std::vector<float> values;
    values.reserve(size.count());
    for (Index at = 0; at < size.count(); ++at)
        values.push_back(valueAt(grid.position(
            Vector3<Index>{at % size.columns, at / size.columns % size.rows, at / size.planeSize()}.as<double>())));
    Progress progress;
    writeVolume(file, Array::borrow(values.data(), size), grid, true, progress);
    click("Open volume…");
    answerWithPath(file);
    settle();
}

void Driver::reconstruct() {
    press(QKeySequence("Ctrl+R"));
    settle();
}

QImage Driver::picture(QWidget& widget) {
    window.repaint();
    QGuiApplication::sync();
    const QPoint corner = widget.mapTo(&window, QPoint());
    return window.screen()
        ->grabWindow(window.winId(), corner.x(), corner.y(), widget.width(), widget.height())
        .toImage();
}

QColor Driver::colourAt(Pane pane, QPointF point) {
    return picture(view(pane)).pixelColor(view(pane).pointToWidget().map(point).toPoint());
}

double shareBrighterThan(const QImage& picture, int level) {
    const QImage grey = picture.convertToFormat(QImage::Format_Grayscale8);
    double count = 0;
    for (int y = 0; y < grey.height(); ++y)
        count += std::count_if(grey.scanLine(y), grey.scanLine(y) + grey.width(),
                               [level](uchar value) { return value > level; });
    return count / (grey.width() * grey.height());
}

}  // namespace tomodesk::gui
