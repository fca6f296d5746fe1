#pragma once

#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

class Dial;

/// The width of the labels in a panel.
int labelWidth(const QWidget& widget);
/// It leaves the wheel to the page around it.
QComboBox* makeComboBox();

/// Shows and edits one option of a document: its value, unit and origin, and what is wrong with it.
/// It is named as the option is.
class OptionField : public QWidget {
public:
    OptionField(Workbench& workbench, JobDocument& document, const Option& option);

    const Option& option() const { return option_; }
    void refresh();

private:
    void addChoices(QHBoxLayout& row);
    void addEdits(QHBoxLayout& row);
    void addDial();
    /// What the edits hold, as one value.
    QString typedText() const;
    void commitEdits();
    void showText(const QString& text);
    void showChoice(const QString& text);
    /// The document's own value, or else the scan's or the default.
    std::optional<Setting> setting() const;

    Workbench& workbench_;
    JobDocument& document_;
    const Option& option_;
    QComboBox* choices_ = nullptr;
    /// One for each part of the value, or one for all.
    QList<QLineEdit*> edits_;
    Dial* dial_ = nullptr;
    QToolButton* origin_;
    QLabel *note_, *problem_;
    JobDocument::Gesture gesture_ = JobDocument::single;
};

/// The fields of a step, in the order of the option table, with the advanced ones folded away.
QWidget* makeOptionForm(Workbench& workbench, JobDocument& document, const std::function<bool(const Option&)>& wanted);

}  // namespace tomodesk::gui
