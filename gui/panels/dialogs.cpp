#include "gui/panels/dialogs.hpp"
#include <QPushButton>

namespace tomodesk::gui {
namespace {

QMessageBox* makeQuestion(QWidget* parent, const QString& text, QMessageBox::StandardButtons buttons) {
    auto* box = new QMessageBox(QMessageBox::Question, "tomodesk", {}, buttons | QMessageBox::Cancel, parent->window());
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    box->setDefaultButton(QMessageBox::Cancel);
    return box;
}

}  // namespace

QStringList filtersFor(FileUse use) {
    QStringList filters;
    for (const std::string& filter : fileFilters(use)) filters << qt(filter);
    if (use == FileUse::readScan) filters.first().replace(")", " *.json)");
    return filters;
}

void askForPath(QWidget* parent, Ask what, const QString& title, const QStringList& filters,
                const std::filesystem::path& start, const std::function<void(const std::filesystem::path&)>& chosen) {
    auto* dialog = new QFileDialog(parent->window(), title, pathText(start));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(what == Ask::file     ? QFileDialog::ExistingFile
                        : what == Ask::folder ? QFileDialog::Directory
                                              : QFileDialog::AnyFile);
    if (!filters.isEmpty()) dialog->setNameFilters(filters);
    if (what == Ask::newFile) {
        dialog->setAcceptMode(QFileDialog::AcceptSave);
        const auto takeExtension = [dialog](const QString& filter) {
            dialog->setDefaultSuffix(QRegularExpression(R"(\*\.([\w.]+))").match(filter).captured(1));
        };
        takeExtension(filters.value(0));
        QObject::connect(dialog, &QFileDialog::filterSelected, dialog, takeExtension);
    }
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [chosen](const QString& path) { chosen(pathFrom(path)); });
    dialog->open();
}

void askQuestion(QWidget* parent, const QString& text, QMessageBox::StandardButtons buttons,
                 const std::function<void(QMessageBox::StandardButton)>& answered) {
    QMessageBox* box = makeQuestion(parent, text, buttons);
    QObject::connect(box, &QMessageBox::finished, parent, [box, answered] {
        const QMessageBox::StandardButton button = box->standardButton(box->clickedButton());
        if (button != QMessageBox::Cancel && button != QMessageBox::NoButton) answered(button);
    });
    box->open();
}

void askWhich(QWidget* parent, const QString& text, const QList<std::pair<QString, std::function<void()>>>& answers) {
    QMessageBox* box = makeQuestion(parent, text, {});
    for (const auto& [name, answer] : answers) {
        const QAbstractButton* button = box->addButton(name, QMessageBox::AcceptRole);
        QObject::connect(box, &QMessageBox::finished, parent, [box, button, answer] {
            if (box->clickedButton() == button) answer();
        });
    }
    box->open();
}

}  // namespace tomodesk::gui
