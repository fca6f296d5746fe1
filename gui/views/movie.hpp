#pragma once

#include <QImage>
#include <QStringList>
#include <filesystem>

#include "kernels/base/progress.hpp"

namespace tomodesk::gui {

/// For a file dialog: MP4 and WebM if the program ffmpeg is at hand, and Ogg Theora.
QStringList movieFilters();

/// Writes frames of one size in the format of the name's extension, whole or not at all. Any thread may call it.
/// Throws InputError.
void writeMovie(const QList<QImage>& frames, const std::filesystem::path& path, Progress& progress);

}  // namespace tomodesk::gui
