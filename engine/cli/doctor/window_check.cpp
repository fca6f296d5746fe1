#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "engine/cli/doctor/checks.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

constexpr std::chrono::seconds patience(30);

/// Takes what a child prints. Unlike a pipe, it never fills up.
class Capture {
public:
    Capture() {
        if (file_ < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
    }
    ~Capture() { close(file_); }
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;

    int file() const { return file_; }
    /// Its start, on one line.
    std::string text() const {
        std::string text(600, '\0');
        text.resize(std::max<ssize_t>(pread(file_, text.data(), text.size(), 0), 0));
        return fmt::to_string(fmt::join(splitWords(text, "\n"), " "));
    }

private:
    int file_ = memfd_create("output", MFD_CLOEXEC);
};

/// Why the program did not end well, or nothing if it did.
std::string runToEnd(std::string program, std::string argument, const Capture& out, const Capture& errors,
                     Progress& progress) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, out.file(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors.file(), STDERR_FILENO);
    const std::array<char*, 3> arguments{program.data(), argument.data(), nullptr};
    pid_t child = 0;
    const int failure = posix_spawn(&child, program.c_str(), &files, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) return fmt::format("{} can't be started: {}.", program, std::strerror(failure));

    int status = 0;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (progress.stopRequested() || std::chrono::steady_clock::now() > deadline) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            progress.checkpoint();
            return fmt::format("The display gave no answer in {} s.", patience.count());
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    if (status == 0) return {};
    const std::string complaint = errors.text();
    return complaint.empty() ? fmt::format("{} failed without a message.", program) : complaint;
}

bool isSet(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value != '\0';
}

std::string adviceFor(std::string_view fault) {
    const auto says = [&](std::string_view words) { return fault.find(words) != fault.npos; };
    if (says("shared libraries")) return "Install the library that is named, with the system's package manager.";
    if (says("OpenGL"))
        return "The views need OpenGL 3.2. Install the card's driver or Mesa (Debian: libgl1 libgl1-mesa-dri), or try "
               "LIBGL_ALWAYS_SOFTWARE=1. From another machine, use a remote desktop rather than ssh -X.";
    return "Check that DISPLAY names a display that you may use, and that QT_PLUGIN_PATH and QT_QPA_PLATFORM are "
           "unset.";
}

}  // namespace

Check checkWindow(const std::filesystem::path& program, Progress& progress) {
    using enum Check::Status;
    if (std::error_code unreadable; !std::filesystem::exists(program, unreadable))
        return {"opengl", absent, fmt::format("The window is not installed: there is no {}.", program.string())};
    if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY"))
        return {"opengl", absent, "There is no display, which only the window needs.",
                "To check the window, run this on the desktop."};
    const Capture out, errors;
    if (const std::string fault = runToEnd(program, "--opengl", out, errors, progress); !fault.empty())
        return {"opengl", failed, fault, adviceFor(fault)};
    const std::string found = out.text();
    const bool software = found.find("llvmpipe") != found.npos || found.find("softpipe") != found.npos;
    return {"opengl", ok, found + ".",
            software ? "The CPU draws, so the 3D view is slow; a graphics driver would speed it up." : ""};
}

}  // namespace tomodesk
