// Questions to the user. None runs an event loop of its own: the answer comes by callback.
#pragma once

#include "engine/io/file_filters.hpp"
#include "gui/views/widgets.hpp"

namespace tomodesk::gui {

/// For a file dialog. Scans come with saved jobs.
QStringList filtersFor(FileUse use);

enum class Ask { file, folder, newFile };

/// `filters` are such as "Job (*.json)"; a new file with no extension gets the chosen one's first.
/// `chosen` is not called if the user cancels.
void askForPath(QWidget* parent, Ask what, const QString& title, const QStringList& filters,
                const std::filesystem::path& start, const std::function<void(const std::filesystem::path&)>& chosen);

/// `answered` is not called if the user cancels.
void askQuestion(QWidget* parent, const QString& text, QMessageBox::StandardButtons buttons,
                 const std::function<void(QMessageBox::StandardButton)>& answered);

/// With a button for each text, which calls its function.
void askWhich(QWidget* parent, const QString& text, const QList<std::pair<QString, std::function<void()>>>& answers);

}  // namespace tomodesk::gui
