#pragma once

#include <QLineEdit>

class QAbstractButton;

namespace tomodesk::gui {

/// Shows a unit after its text. Unless it is being typed in, Undo and Redo are the job's.
class ValueEdit : public QLineEdit {
public:
    explicit ValueEdit(const QString& unit);

    /// A small one with this symbol, inside the right end.
    QAbstractButton* addButton(const QString& icon, const QString& name);

protected:
    bool event(QEvent* event) override;

private:
    void append(QWidget* widget, int width);
};

}  // namespace tomodesk::gui
