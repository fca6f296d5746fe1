#pragma once

#include <QList>
#include <QObject>
#include <QString>
#include <functional>

namespace tomodesk::gui {

struct Message {
    /// A `caveat` is a warning about the job as it is now.
    enum class Level { note, caveat, ofRun, warning, error };

    Level level;
    QString text;
    /// The path of the scan that it belongs to; empty if there was none.
    QString scan;

    bool operator==(const Message&) const = default;
};

/// What the window has to tell its user, oldest first.
class Messages : public QObject {
    Q_OBJECT

public:
    const QList<Message>& all() const { return all_; }
    /// Those of the open scan, of `other` and of none; the most serious last.
    QList<Message> about(const QString& other) const;
    /// The last error, until it is dismissed.
    const QString& alert() const { return alert_; }

    /// Messages now belong to this scan, unless they name another. What was said of it earlier is dropped.
    void beginScan(const QString& scan);
    void note(const QString& text, const QString& scan = {}) { add({Message::Level::note, text, scan}); }
    /// A repeated warning is listed once.
    void warn(const QString& text);
    /// Of a run, until the next run of its scan.
    void warnOfRun(const QString& text, const QString& scan);
    void dropRunWarnings(const QString& scan);
    void addCaveat(const QString& text);
    void dropCaveats();
    void fail(const QString& text);
    void dismissAlert();
    /// What failed has now worked: drops the errors whose text starts so.
    void resolve(const QString& start);
    /// A Lane::Task::failed that reports "`what`: reason".
    std::function<void(const QString&)> failure(const QString& what);

Q_SIGNALS:
    void changed();

private:
    void add(Message message);

    QList<Message> all_;
    QString alert_, scan_;
};

}  // namespace tomodesk::gui
