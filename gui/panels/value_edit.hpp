#pragma once

#include "engine/job/options/options.hpp"
#include "gui/views/widgets.hpp"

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

/// Whether the option's values can be written in figures.
bool takesFigures(const Option& option);

/// Pops up below `anchor` with `text`, which the first key replaces. `entered` is not called if it is dismissed.
void showKeypad(QWidget& anchor, const Option& option, const QString& text,
                const std::function<void(const QString&)>& entered);

}  // namespace tomodesk::gui
