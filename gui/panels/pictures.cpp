#include "gui/panels/pictures.hpp"

#include <QBuffer>
#include <QImageWriter>

#include "engine/io/atomic_file.hpp"
#include "engine/io/own_output.hpp"
#include "gui/model/text.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::gui {

void writePicture(const QImage& picture, const std::filesystem::path& path) {
    const QByteArray format = pathText(path.extension()).mid(1).toLower().toLatin1();
    QBuffer bytes;
    QImageWriter writer(&bytes, format);
    writer.setQuality(format == "png" ? -1 : 95);
    writer.setText("Comment", qt(pictureMark));
    if (!writer.write(picture)) throw InputError("{}: a picture's name ends in .png, .jpg or .tif", path.string());
    writeFile(path, {bytes.data().constData(), static_cast<size_t>(bytes.size())}, true);
}

}  // namespace tomodesk::gui
