// The manual, in a window of its own.

#include "gui/panels/surround.hpp"

namespace tomodesk::gui {
namespace {

/// As installed, or else as the build tree has it.
QString manualFolder() {
    const QDir programs(QCoreApplication::applicationDirPath());
    return programs.filePath(programs.exists("../share/doc/tomodesk/docs") ? "../share/doc/tomodesk" : "../gui/manual");
}

class Browser : public QTextBrowser {
protected:
    QVariant loadResource(int type, const QUrl& name) override {
        constexpr int widest = 820;
        QVariant found = QTextBrowser::loadResource(type, name);
        if (type != QTextDocument::ImageResource) return found;
        const QImage picture = QImage::fromData(found.toByteArray());
        return picture.width() > widest ? picture.scaledToWidth(widest, Qt::SmoothTransformation) : picture;
    }

    /// Markdown has no anchors, so a link's fragment is sought among the headings.
    void doSetSource(const QUrl& name, QTextDocument::ResourceType type) override {
        static const QRegularExpression dropped("[^\\w\\- ]");
        QTextBrowser::doSetSource(name, type);
        for (QTextBlock block = document()->begin(); block.isValid() && name.hasFragment(); block = block.next())
            if (block.blockFormat().headingLevel() > 0 &&
                block.text().toLower().remove(dropped).replace(' ', '-') == name.fragment())
                return verticalScrollBar()->setValue(
                    qRound(document()->documentLayout()->blockBoundingRect(block).top()));
    }
};

}  // namespace

void showManual(QWidget* parent, const QString& page) {
    auto* window = new QDialog(parent);
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->setWindowTitle("tomodesk manual");
    window->resize(900, std::min(900, parent->height() - 40));
    auto* browser = new Browser;
    browser->setObjectName("manual");
    browser->setOpenExternalLinks(true);
    browser->document()->setDocumentMargin(18);
    const auto go = [browser](const QString& name) {
        browser->setSource(QUrl::fromLocalFile(QDir::cleanPath(manualFolder() + "/" + name)));
    };
    auto* bar = new QToolBar;
    QAction* back = bar->addAction(symbol("undo"), "Back", browser, &QTextBrowser::backward);
    back->setEnabled(false);
    QObject::connect(browser, &QTextBrowser::backwardAvailable, back, &QAction::setEnabled);
    bar->addAction("Contents", browser, [go] { go("README.md"); });
    auto* search = new QLineEdit;
    search->setPlaceholderText("Find on this page");
    QObject::connect(search, &QLineEdit::returnPressed, browser, [browser, search] {
        if (browser->find(search->text())) return;
        browser->moveCursor(QTextCursor::Start);
        browser->find(search->text());
    });
    bar->addWidget(search);
    auto* layout = tightLayout<QVBoxLayout>(window);
    layout->setSpacing(0);
    layout->addWidget(bar);
    layout->addWidget(browser);
    window->show();
    go("docs/" + page);
}

}  // namespace tomodesk::gui
