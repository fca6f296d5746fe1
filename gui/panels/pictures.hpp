#pragma once

#include <QImage>
#include <filesystem>

namespace tomodesk::gui {

/// In the format of the name's extension, whole or not at all. Throws InputError.
void writePicture(const QImage& picture, const std::filesystem::path& path);

}  // namespace tomodesk::gui
