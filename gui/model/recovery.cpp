#include "gui/model/recovery.hpp"

#include <QDir>
#include <QUuid>

#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

QString lockOf(const QString& file) {
    return file + ".lock";
}

}  // namespace

Recovery::Recovery(const JobDocument& document, const QString& folder)
    : file_(folder + "/" + QUuid::createUuid().toString(QUuid::Id128) + ".json"), lock_(lockOf(file_)) {
    constexpr int quietMilliseconds = 400;
    delay_.setSingleShot(true);
    delay_.setInterval(quietMilliseconds);
    connect(&document, &JobDocument::changed, &delay_, qOverload<>(&QTimer::start));
    connect(&delay_, &QTimer::timeout, this, [this, &document] {
        lane_->submit({"keep", [file = file_, job = document.job(), modified = document.modified()](Progress&) {
                           if (modified)
                               saveJob(job, pathFrom(file));
                           else
                               QFile::remove(file);
                           return Lane::Then();
                       }});
    });
    search(folder);
}

Recovery::~Recovery() {
    lane_.reset();
    QFile::remove(file_);
}

void Recovery::search(const QString& folder) {
    lane_->submit({.work = [this, folder](Progress&) -> Lane::Then {
        QDir().mkpath(folder);
        lock_.tryLock();
        for (const QFileInfo& copy : QDir(folder).entryInfoList({"*.json"}, QDir::Files, QDir::Time)) {
            // The lock of a process that has ended can be taken, however young it is; no other can, however old.
            QLockFile owner(lockOf(copy.filePath()));
            owner.setStaleLockTime(0);
            if (!owner.tryLock()) continue;
            return [this, file = copy.filePath(), job = loadJob(pathFrom(copy.filePath()))] {
                offered_ = job;
                offeredFile_ = file;
                Q_EMIT changed();
            };
        }
        return {};
    }});
}

void Recovery::withdrawOffer() {
    offered_.reset();
    lane_->submit({.work = [file = offeredFile_](Progress&) {
        QFile::remove(file);
        return Lane::Then();
    }});
    Q_EMIT changed();
}

}  // namespace tomodesk::gui
