#include "gui/model/text.hpp"

#include <QFile>
#include <QRegularExpression>

#include "engine/core/host_memory.hpp"

namespace tomodesk::gui {

QString pathText(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

std::filesystem::path pathFrom(const QString& text) {
    return QFile::encodeName(text).toStdString();
}

QString asSentence(QString text) {
    static const QRegularExpression plainWord("^[a-z]+ ");
    if (text.contains(plainWord)) text[0] = text[0].toUpper();
    return text;
}

QString numberText(double value, int digits) {
    const double rounded = roundedTo(value, digits);
    // Counts such as 50000 read better in full than with an exponent.
    return QString::number(rounded == 0 ? 0 : rounded, 'g', std::max(digits, 7));
}

double roundedTo(double value, int digits) {
    return QString::number(value, 'g', digits).toDouble();
}

QString memoryText(double bytes) {
    return qt(byteCountText(bytes));
}

QString durationText(double seconds) {
    if (seconds < 90) return numberText(std::max(seconds, 0.01), seconds < 1 ? 1 : 2) + " s";
    if (seconds < 90 * 60) return numberText(seconds / 60, 2) + " min";
    return numberText(seconds / 3600, 2) + " h";
}

QString sizeText(Shape shape) {
    return QString("%1 × %2 × %3").arg(shape.columns).arg(shape.rows).arg(shape.planes);
}

double roundStepBelow(double limit) {
    const double power = std::pow(10, std::floor(std::log10(limit)));
    return power * (limit >= 5 * power ? 5 : limit >= 2 * power ? 2 : 1);
}

}  // namespace tomodesk::gui
