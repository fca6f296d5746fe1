#include <QApplication>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLFunctions>
#include <QTimer>
#include <clocale>
#include <cstdio>

#include "engine/arguments/arguments.hpp"
#include "gui/model/text.hpp"
#include "gui/panels/main_window.hpp"
#include "gui/panels/pictures.hpp"

namespace {

using namespace tomodesk;
using namespace tomodesk::gui;

constexpr int failed = 1, badInput = 2;

Usage usage() {
    return {.program = "tomodesk-gui",
            .summary = "The workbench for CT reconstruction. Options are shown in its forms.",
            .inputHelp =
                "A scan or a saved job, as for tomodesk reconstruct, a workspace, or a volume that tomodesk wrote. "
                "Several scans are joined.",
            .inputRequired = false,
            .joins = true,
            .flags = {{"reconstruct", "", "Starts the reconstruction at once."},
                      {"screenshot", "FILE.png", "Waits for all work, saves a picture of the window, and exits."},
                      {"opengl", "", "Prints the display's OpenGL version and renderer, and exits."}},
            .examples = "tomodesk-gui\ntomodesk-gui scan.h5 --center 295.6 --reconstruct\n"};
}

int complain(int status, std::string_view message) {
    fmt::print(stderr, "tomodesk-gui: {}\n", worded(message, asFlag));
    return status;
}

/// The job file among the arguments, if the job came from one.
std::filesystem::path jobFileIn(const std::vector<std::string>& words) {
    for (const std::string& word : words)
        if (!word.starts_with('-') && isJobFile(word) && std::filesystem::is_regular_file(word)) return word;
    return {};
}

int takeScreenshot(Workbench& workbench, MainWindow& window, const std::string& file) {
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, [&] {
        if (!workbench.busy()) QCoreApplication::exit();
    });
    poll.start(100);
    QApplication::exec();
    workbench.files().inputsSpared(file)();
    writePicture(window.grab().toImage(), file);
    const QString& error = workbench.messages().alert();
    return error.isEmpty() ? 0 : complain(badInput, error.toStdString());
}

/// For `tomodesk doctor`, which links no Qt.
int describeOpenGl() {
    QOpenGLContext context;
    QOffscreenSurface surface;
    surface.create();
    if (!context.create() || !context.makeCurrent(&surface)) return complain(failed, "no OpenGL context can be used");
    const auto text = [&](GLenum name) {
        return reinterpret_cast<const char*>(context.functions()->glGetString(name));
    };
    const std::string found = fmt::format("OpenGL {} on {}", text(GL_VERSION), text(GL_RENDERER));
    if (context.format().version() < QSurfaceFormat::defaultFormat().version())
        return complain(failed, found + " is too old for the views");
    fmt::print("{}\n", found);
    return 0;
}

int run(int count, char** values) {
    const std::vector<std::string> words(values + 1, values + count);
    const Arguments arguments = parseArguments(usage(), words);
    if (!arguments.answer.empty()) {
        fmt::print("{}", arguments.answer);
        return 0;
    }
    const bool reconstruct = arguments.flags.contains("reconstruct");
    if (reconstruct && arguments.job.scan().empty()) throw InputError("--reconstruct needs a SCAN");
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
        return complain(failed, "there is no display; `tomodesk reconstruct` works without one");

    prepareApplication();
    int onlyTheName = 1;
    const QApplication application(onlyTheName, values);
    // Qt has taken the user's locale, but files are read and written with a decimal point.
    std::setlocale(LC_NUMERIC, "C");
    if (!QOpenGLContext().create()) return complain(failed, "the display has no OpenGL, which the views need");
    if (arguments.flags.contains("opengl")) return describeOpenGl();
    Workbench workbench;
    MainWindow window(workbench);
    window.show();
    for (const std::string& warning : arguments.warnings) workbench.messages().warn(qt(warning));
    if (arguments.job.scan().empty())
        workbench.startJob(arguments.job);
    else if (reconstruct)
        workbench.open(arguments.job, jobFileIn(words), [&] { workbench.reconstruct(); }, true);
    else
        workbench.open(arguments.job, jobFileIn(words), {}, true);
    const auto screenshot = arguments.flags.find("screenshot");
    return screenshot == arguments.flags.end() ? QApplication::exec()
                                               : takeScreenshot(workbench, window, screenshot->second);
}

}  // namespace

int main(int count, char** values) {
    try {
        return run(count, values);
    } catch (const InputError& error) {
        return complain(badInput, error.what());
    } catch (const std::exception& error) {
        return complain(failed, error.what());
    }
}
