#include "gui/views/theme.hpp"

#include <QFile>
#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>
#include <map>

#include "kernels/base/errors.hpp"

namespace tomodesk::gui {
namespace {

QSvgRenderer& symbolsIn(const QColor& colour) {
    static std::map<QRgb, QSvgRenderer*> renderers;
    QSvgRenderer*& renderer = renderers[colour.rgb()];
    if (renderer == nullptr) {
        QFile file(":/symbols.svg");
        require(file.open(QIODevice::ReadOnly), "the symbols are built in");
        renderer = new QSvgRenderer(file.readAll().replace("currentColor", colour.name().toLatin1()), qApp);
    }
    return *renderer;
}

class SymbolEngine : public QIconEngine {
public:
    SymbolEngine(QString name, QColor colour) : name_(std::move(name)), colour_(colour) {}

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QPalette palette = QGuiApplication::palette();
        QSvgRenderer& symbols = symbolsIn(mode == QIcon::Disabled   ? palette.color(QPalette::Disabled, QPalette::Text)
                                          : colour_.isValid()       ? colour_
                                          : mode == QIcon::Selected ? palette.color(QPalette::HighlightedText)
                                                                    : palette.color(QPalette::Text));
        const double scale = std::min(rect.width(), rect.height()) / symbols.viewBoxF().width();
        QTransform place = QTransform::fromTranslate(QRectF(rect).center().x(), QRectF(rect).center().y());
        place.scale(scale, scale).translate(-symbols.viewBoxF().center().x(), -symbols.viewBoxF().center().y());
        symbols.render(painter, name_, place.mapRect(symbols.boundsOnElement(name_)));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }

    QIconEngine* clone() const override { return new SymbolEngine(name_, colour_); }

private:
    QString name_;
    QColor colour_;
};

}  // namespace

QIcon symbol(const QString& name, QColor colour) {
    return QIcon(new SymbolEngine(name, colour));
}

}  // namespace tomodesk::gui
