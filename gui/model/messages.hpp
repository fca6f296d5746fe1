#pragma once

#include <QList>
#include <QObject>
#include <QString>
#include <functional>

namespace tomodesk::gui {

struct Message {
    /// A `caveat` is a warning about the job as it is now.
    enum class Level { note, caveat, warning, error };

    Level level;
    QString text;

    bool operator==(const Message&) const = default;
};

/// What the window has to tell its user, oldest first.
class Messages : public QObject {
    Q_OBJECT

public:
    const QList<Message>& all() const { return all_; }
    /// The last error, until it is dismissed.
    const QString& alert() const { return alert_; }

    void note(const QString& text) { add({Message::Level::note, text}); }
    /// A repeated warning is listed once.
    void warn(const QString& text);
    void addCaveat(const QString& text);
    void dropCaveats();
    void fail(const QString& text);
    void dismissAlert();
    /// A Lane::Task::failed that reports "`what`: reason".
    std::function<void(const QString&)> failure(const QString& what);

Q_SIGNALS:
    void changed();

private:
    void add(const Message& message);

    QList<Message> all_;
    QString alert_;
};

}  // namespace tomodesk::gui
