// Between the engine's strings and Qt's, and numbers in words.
#pragma once

#include <QString>
#include <filesystem>

#include "gui/worker/engine_text.hpp"
#include "kernels/base/block.hpp"

namespace tomodesk::gui {

QString pathText(const std::filesystem::path& path);
std::filesystem::path pathFrom(const QString& text);

/// With a capital, unless it starts with something like a file's name.
QString asSentence(QString text);

/// To so many significant digits.
QString numberText(double value, int digits = 4);
double roundedTo(double value, int digits);
QString memoryText(double bytes);
QString durationText(double seconds);
QString sizeText(Shape shape);

/// The largest of 1, 2 and 5 times a power of ten that is at most `limit`.
double roundStepBelow(double limit);

}  // namespace tomodesk::gui
