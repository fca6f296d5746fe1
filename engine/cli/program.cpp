// Picks the command, and turns its outcome into output and an exit status.
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include <malloc.h>
#include <thread>
#include "engine/cli/commands.hpp"
#include "engine/cli/launcher.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/io/file_filters.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/preset.hpp"

namespace tomodesk {
namespace {

enum Status { done = 0, failed = 1, badInput = 2, signalled = 128 };

std::atomic<Progress*> running = nullptr;
std::atomic<int> receivedSignal = 0;

/// Asks the work to stop, so that it removes its unfinished files; work that is stuck is cut off.
void onInterrupt(int number) {
    if (receivedSignal.exchange(number) != 0) return;
    if (Progress* progress = running) progress->requestStop();
    std::signal(SIGALRM, [](int) { _exit(signalled + receivedSignal); });
    const itimerval grace{.it_value = {.tv_sec = 1, .tv_usec = 700'000}};
    setitimer(ITIMER_REAL, &grace, nullptr);
}

class Interruptions {
public:
    explicit Interruptions(Progress& progress) {
        running = &progress;
        // A signal that the caller ignores, as nohup does, stays ignored.
        for (const int number : {SIGINT, SIGTERM, SIGHUP})
            if (std::signal(number, onInterrupt) == SIG_IGN) std::signal(number, SIG_IGN);
        std::signal(SIGXFSZ, SIG_IGN);  // a write past the size limit then fails with a message
    }
    ~Interruptions() { running = nullptr; }
    Interruptions(const Interruptions&) = delete;
    Interruptions& operator=(const Interruptions&) = delete;
};

std::string overview() {
    std::string text = "tomodesk reconstructs CT scans.\n\nUsage: tomodesk COMMAND [ARGUMENT...]\n\nCommands:\n";
    for (const Subcommand& each : subcommands()) text += fmt::format("  {:<13}{}\n", each.name, each.usage.summary);
    return text + R"(
`tomodesk COMMAND --help` lists a command's options, and `tomodesk --version` gives the version.

Examples:
  tomodesk simulate --output scan.json
  tomodesk reconstruct scan.json --output volume.mha --picture slices.png
)";
}

Subcommand findSubcommand(const std::string& name) {
    std::vector<std::string_view> names;
    for (Subcommand& each : subcommands())
        if (names.emplace_back(each.name) == name) return each;
    throw InputError("the first argument must be {}, not '{}'.{} See tomodesk --help.", alternatives(names), name,
                     suggestion(name, names));
}

bool isLimited(int resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

void fitAllocatorToLimits(const Job& job) {
    const bool ulimited = isLimited(RLIMIT_AS) || isLimited(RLIMIT_DATA);
    // Else the allocator keeps freed pieces, which count towards the limit.
    if (job.has(keys::memoryLimit) || ulimited) mallopt(M_MMAP_THRESHOLD, 1 << 20);
    // Each thread's own heap would reserve 64 MiB of addresses.
    if (isLimited(RLIMIT_AS)) mallopt(M_ARENA_MAX, 1);
}

void nameOutputs(Arguments& arguments) {
    const auto take = [&](const Option& output) {
        if (const auto given = arguments.flags.find(output.name); given != arguments.flags.end())
            arguments.job.outputs[output] = given->second;
    };
    for (const Option& output : std::initializer_list<OptionId>{keys::output, savedMotion, savedPreset}) take(output);
    for (const VolumeStep& step : volumeSteps()) take(step.output);
}

void takePreset(Arguments& arguments) {
    const auto given = arguments.flags.find(presetFlag().name);
    if (given == arguments.flags.end()) return;
    const std::filesystem::path file = given->second;
    arguments.job = withPreset(std::move(arguments.job), loadJob(file));
    checkOutputsSpare(arguments.job, {&file, 1});
}

/// Returns the answer to --help or --version, if that is all that was asked.
std::string dispatch(std::span<const std::string> words, Progress& progress, Report& report, Terminal& terminal,
                     const std::shared_ptr<Ranks>& ranks) {
    if (words[0] == "--version") return fmt::format("tomodesk {}\n", version());
    if (words[0] == "--help" || words[0] == "-h" || (words[0] == "help" && words.size() == 1)) return overview();
    if (words[0] == "help")
        return dispatch(std::vector<std::string>{words[1], "--help"}, progress, report, terminal, ranks);
    const Subcommand command = findSubcommand(words[0]);
    Arguments arguments = parseArguments(command.usage, words.subspan(1));
    if (!arguments.answer.empty()) return arguments.answer;
    if (const auto launcher = findLauncher(); launcher && command.name == "batch")
        throw InputError("{}, but ranks don't share a batch; start one process, with no launcher", launcher->deed());
    nameOutputs(arguments);
    takePreset(arguments);
    fitAllocatorToLimits(arguments.job);
    for (const std::string& warning : arguments.warnings) progress.warn(warning);
    progress.beginStage("open");
    command.run({arguments, progress, report, terminal, ranks});
    return {};
}

}  // namespace

Flag presetFlag() {
    return {"preset", "FILE.json", "Takes the options that you don't give from a scanner preset, or any job."};
}

std::vector<Subcommand> subcommands() {
    std::vector all{reconstructCommand(), batchCommand(),   infoCommand(),        calibrateCommand(),
                    simulateCommand(),    projectCommand(), backprojectCommand(), matrixCommand(),
                    measureCommand(),     convertCommand(), doctorCommand()};
    for (Subcommand& each : all) {
        if (each.name.empty()) each.name = commandName(*each.usage.command);
        each.usage.program = fmt::format("tomodesk {}", each.name);
        each.usage.flags.push_back({"json", "", "Prints one JSON object on standard output, and nothing else there."});
    }
    return all;
}

int runProgram(std::span<const std::string> words) {
    if (words.empty()) {
        std::cerr << overview();
        return badInput;
    }
    Terminal terminal;
    Progress progress(terminal.listener());
    const Interruptions interruptions(progress);
    Report report;
    int status = done;
    auto ranks = std::make_shared<Ranks>();
    const auto fail = [&](int code, const std::string& message) {
        status = code;
        // Most faults are every rank's, and then the leader speaks for all.
        if (!ranks->leads()) std::this_thread::sleep_for(std::chrono::milliseconds(500));
        report.set("error", message);
        terminal.print((ranks->leads() ? "tomodesk: " : fmt::format("tomodesk, rank {}: ", ranks->inJob().rank)) +
                       message);
    };
    std::string answer;
    try {
        // Before anything can fail, or the others would wait for this rank for ever.
        if (const auto launcher = findLauncher(); launcher && words[0] == "reconstruct")
            ranks = joinMpiRanks(*launcher);
        if (!ranks->leads()) terminal.mute();
        answer = dispatch(words, progress, report, terminal, ranks);
    } catch (const InputError& error) {
        fail(badInput, error.what());
    } catch (const Stopped&) {
        fail(signalled + receivedSignal, "interrupted");
    } catch (const std::bad_alloc&) {
        fail(failed, "out of memory; a lower --memory-limit takes less");
    } catch (const std::exception& error) {
        fail(failed, error.what());
    }
    terminal.clear();
    if (answer.empty()) answer = std::ranges::count(words, "--json") > 0 ? report.json(progress) : report.text();
    if (!ranks->leads() && status == done) return status;
    if (!(std::cout << answer << std::flush) && status == done) fail(failed, "can't write to standard output");
    if (status != done && !ranks->alone()) {
        // The launcher drops what it has not passed on by then.
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        ranks->abort(status);
    }
    return status;
}

std::optional<double> Call::number(const Option& flag) const {
    if (!has(flag.name)) return {};
    return std::get<double>(parseValue(flag, arguments.flags.find(flag.name)->second));
}

FileRun Call::fileRun() const {
    static const Option interval{.name = "checkpoint-interval", .limits = {0, 1e9}};
    return {overwrite(), has(keys::resume.name), has("dry-run"), arguments.input, number(interval), ranks};
}

Flag volumeOutputFlag(const std::string& name) {
    const std::vector<std::string> extensions = extensionsFor(FileUse::writeVolume);
    const std::vector<std::string_view> words(extensions.begin(), extensions.end());
    return {"output", name,
            fmt::format("Where to write: a name that ends in {}, or, with no extension, a folder of TIFF images.",
                        alternatives(words)),
            true};
}

Flag overwriteFlag() {
    return {"overwrite", "", "Replaces outputs that exist."};
}

}  // namespace tomodesk
