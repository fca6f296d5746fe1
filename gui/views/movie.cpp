#include "gui/views/movie.hpp"

#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkOggTheoraWriter.h>

#include <QCoreApplication>
#include <QDir>
#include <QFile>
#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryFile>

#include "engine/io/atomic_file.hpp"
#include "gui/model/text.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::gui {
namespace {

constexpr int framesPerSecond = 20;

/// It is run and not linked, since the usual builds of its libraries are under the GPL.
QString findFfmpeg() {
    const QString beside = QStandardPaths::findExecutable("ffmpeg", {QCoreApplication::applicationDirPath()});
    return beside.isEmpty() ? QStandardPaths::findExecutable("ffmpeg") : beside;
}

QImage asBytes(const QImage& frame, QSize size) {
    return frame.scaled(size).convertToFormat(QImage::Format_RGB888);
}

void encodeTheora(const QList<QImage>& frames, QSize size, const QString& file, Progress& progress) {
    vtkNew<vtkImageData> image;
    image->SetDimensions(size.width(), size.height(), 1);
    image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
    vtkNew<vtkOggTheoraWriter> writer;
    writer->SetInputData(image);
    writer->SetFileName(QFile::encodeName(file).constData());
    writer->SetRate(framesPerSecond);
    writer->SetSubsampling(true);  // the only kind that every player knows
    writer->Start();
    for (qsizetype index = 0; index < frames.size() && writer->GetError() == 0 && !progress.stopRequested(); ++index) {
        progress.advance(static_cast<double>(index) / frames.size());
        const QImage frame = asBytes(frames[index], size);
        for (int row = 0; row < size.height(); ++row)
            std::memcpy(image->GetScalarPointer(0, size.height() - 1 - row, 0), frame.constScanLine(row),
                        3 * static_cast<size_t>(size.width()));
        image->Modified();
        writer->Write();
    }
    if (writer->GetError() != 0) throw InputError("the encoder could not write {}", file.toStdString());
    writer->End();
    progress.checkpoint();
}

void encodeWithFfmpeg(const QList<QImage>& frames, QSize size, const QString& format, const QString& file,
                      Progress& progress) {
    const QString program = findFfmpeg();
    if (program.isEmpty()) throw InputError("MP4 and WebM need the program ffmpeg; install it, or write .ogv");
    constexpr double bitsPerPixel = 0.25;
    const QString settings =
        QString(
            "-loglevel error -y -f rawvideo -pixel_format rgb24 -video_size %1x%2 -framerate %3 -i - "
            "-pix_fmt yuv420p -b:v %4 %5 -f %6")
            .arg(size.width())
            .arg(size.height())
            .arg(framesPerSecond)
            .arg(std::max(200'000, qRound(bitsPerPixel * framesPerSecond * size.width() * size.height())))
            .arg(format == "mp4" ? "-c:v h264 -movflags +faststart" : "-c:v vp9 -cpu-used 5", format);
    QProcess encoder;
    encoder.start(program, settings.split(' ') << "file:" + file);
    const auto waitWhile = [&](const auto& busy) {
        while (encoder.state() != QProcess::NotRunning && busy()) {
            progress.checkpoint();
            encoder.bytesToWrite() > 0 ? encoder.waitForBytesWritten(100) : encoder.waitForFinished(100);
        }
    };
    if (!encoder.waitForStarted()) throw InputError("{} can't be run", program.toStdString());
    for (qsizetype index = 0; index < frames.size() && encoder.state() == QProcess::Running; ++index) {
        progress.advance(static_cast<double>(index) / frames.size());
        const QImage frame = asBytes(frames[index], size);
        for (int row = 0; row < size.height(); ++row)
            encoder.write(reinterpret_cast<const char*>(frame.constScanLine(row)), 3 * qint64{size.width()});
        waitWhile([&] { return encoder.bytesToWrite() > 0; });
    }
    encoder.closeWriteChannel();
    waitWhile([] { return true; });
    if (encoder.exitStatus() != QProcess::NormalExit || encoder.exitCode() != 0)
        throw InputError("ffmpeg failed: {:.300}", encoder.readAllStandardError().trimmed().toStdString());
}

}  // namespace

QStringList movieFilters() {
    return (findFfmpeg().isEmpty() ? QStringList() : QStringList{"MP4 (*.mp4)", "WebM (*.webm)"})
           << "Ogg Theora (*.ogv)";
}

void writeMovie(const QList<QImage>& frames, const std::filesystem::path& path, Progress& progress) {
    const QString format = pathText(path.extension()).mid(1).toLower();
    if (!QStringList{"mp4", "webm", "ogv"}.contains(format))
        throw InputError("{}: a movie's name ends in .mp4, .webm or .ogv", path.string());
    // Color is stored for pairs of pixels, and an unpaired edge would come out green.
    const QSize size(std::max(2, frames.front().width() / 2 * 2), std::max(2, frames.front().height() / 2 * 2));
    // The encoders write by name, and Theora's ignores failed writes, so the room is checked first.
    QTemporaryFile encoded;
    if (!encoded.open()) throw InputError("no temporary file can be made in {}", QDir::tempPath().toStdString());
    checkOutputFile(pathFrom(encoded.fileName()), 0.5 * frames.size() * size.width() * size.height(), true);
    if (format == "ogv")
        encodeTheora(frames, size, encoded.fileName(), progress);
    else
        encodeWithFfmpeg(frames, size, format, encoded.fileName(), progress);
    writeFile(path, encoded.readAll().toStdString(), true);
}

}  // namespace tomodesk::gui
