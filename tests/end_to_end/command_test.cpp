// Runs the real command, as a user's shell would.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "support.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using namespace reference;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

struct Outcome {
    int status;
    std::string out, error;
};

class Program : public InScratchFolder {
protected:
    /// `line` holds the arguments, with spaces between them.
    static pid_t start(const std::string& line) {
        std::istringstream stream(line);
        std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
        words.insert(words.begin(), TOMODESK_PROGRAM);
        std::vector<char*> arguments(words.size() + 1);
        std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_addopen(&files, 1, "out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        posix_spawn_file_actions_addopen(&files, 2, "error", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        std::signal(SIGINT, SIG_DFL);  // a shell's background jobs ignore it
        pid_t process = 0;
        const int failure = posix_spawn(&process, arguments[0], &files, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&files);
        if (failure != 0) throw std::system_error(failure, std::generic_category(), TOMODESK_PROGRAM);
        return process;
    }
    static Outcome finish(pid_t process) {
        int status = 0;
        waitpid(process, &status, 0);
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, readText("out"), readText("error")};
    }
    static Outcome run(const std::string& line) { return finish(start(line)); }
    static json report(const std::string& line) {
        const Outcome outcome = run(line + " --json");
        EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.error;
        return json::parse(outcome.out);
    }
    static void simulate(const std::string& options = "") {
        report("simulate --output scan.json --overwrite --detector 48x12 --views 60 " + options);
    }

    Values valuesIn(const fs::path& file) { return valuesOf(openVolume(file, progress).values); }
    Values volumeOf(const std::string& line) {
        report(line + " --output result.mha --overwrite");
        return valuesIn("result.mha");
    }
    /// The mean of a small cube about a point of result.mha.
    double meanAt(Vec3 point) {
        const Volume volume = openVolume("result.mha", progress);
        const Array values = loadArray(volume.values, progress);
        const auto at = volume.grid.indexAt(point).as<Index>();
        double sum = 0;
        for (int k = 0; k < 8; ++k) sum += values.block().row(at.z + k / 4, at.y + k / 2 % 2)[at.x + k % 2];
        return sum / 8;
    }
    static std::vector<std::string> files() {
        std::vector<std::string> names;
        for (const auto& entry : fs::directory_iterator(".")) names.push_back(entry.path().filename());
        std::ranges::sort(names);
        return names;
    }

    Progress progress;
};

TEST_F(Program, ReconstructsASimulatedScanOfEachBeam) {
    for (const std::string beam : {"parallel", "fan", "cone"}) {
        simulate("--detector 96x12 --views 150 --phantom beads --center-error 2 --beam " + beam);
        const json done = report("reconstruct scan.json --center 49.5 --output result.mha --overwrite");
        EXPECT_THAT(done["device"].get<std::string>(),
                    testing::AnyOf(testing::StartsWith("cpu"), testing::StartsWith("cuda")));
        EXPECT_EQ(done["warnings"], json::array());
        EXPECT_GT(done["seconds"]["reconstruct"], 0);
        EXPECT_NEAR(meanAt({0, 0, 0}), 0.02, 0.002) << beam;
        EXPECT_NEAR(meanAt({4.95, -4.95, 0}), 0.14, 0.004) << beam;
    }
}

TEST_F(Program, SimulatedNoiseHasItsDeviationAndFollowsItsSeed) {
    const auto scan = [&](const std::string& options) { return simulate(options), valuesIn("scan-projections.mha"); };
    const Values clean = scan(""), noisy = scan("--noise 2");
    double variance = 0;
    for (std::size_t k = 0; k < clean.size(); ++k) variance += std::pow(noisy[k] - clean[k], 2) / (clean[k] * clean[0]);
    EXPECT_NEAR(std::sqrt(variance / clean.size()), 0.02, 0.0005);
    EXPECT_EQ(scan("--noise 2"), noisy);
    EXPECT_NE(scan("--noise 2 --seed 2"), noisy);
}

TEST_F(Program, SaysWhatItWroteAndASavedJobRepeatsIt) {
    simulate();
    const Outcome first =
        run("reconstruct scan.json --filter hann --bin=2 --output a.mha --picture a.png --save-job a.json");
    EXPECT_THAT(first.out,
                AllOf(HasSubstr("Wrote a.mha: 24x24x6 voxels of 1 mm"), HasSubstr("a.png"), HasSubstr("Ran on ")));
    EXPECT_EQ(first.error, "");
    EXPECT_EQ(volumeOf("reconstruct a.json"), valuesIn("a.mha"));
    const Array picture = openScan("a.png", progress).frames;
    EXPECT_EQ(picture.shape(), (Shape{3 * 264 + 16, 1, 264}));
    EXPECT_EQ(std::ranges::max(picture.values()), 255);
}

TEST_F(Program, InfoGivesValuesAndOrigins) {
    simulate();
    const json info = report("info scan-projections.mha --source-axis 100 --source-detector 400");
    const json right{{"beam", "cone"},    {"views", 60},    {"columns", 48},      {"rows", 12},
                     {"pixel_size", 1},   {"center", 23.5}, {"source_axis", 100}, {"source_detector", 400},
                     {"voxel_size", 0.25}};
    for (const auto& [key, value] : right.items()) EXPECT_EQ(info[key], value) << key;
    EXPECT_EQ(info["options"]["pixel-size"]["origin"], "file");
    EXPECT_THAT(run("info scan.json").out, testing::ContainsRegex("source-axis +100 mm +typed"));
}

TEST_F(Program, CalibrateAndAutoFindTheSimulatedCentre) {
    simulate("--detector 96x24 --center-error 4.5");
    const json found = report("calibrate scan.json");
    EXPECT_NEAR(found["center"].get<double>(), 52, 0.25);
    EXPECT_GT(found["center_uncertainty"].get<double>(), 0);
    EXPECT_NEAR(report("reconstruct scan.json --center auto --output a.mha")["center"].get<double>(), 52, 0.25);
    const json oneRow = report("calibrate scan.json --crop-rows 12:12 --tilt 0.1");
    EXPECT_EQ(oneRow["tilt"], 0.1);
    EXPECT_FALSE(oneRow.contains("tilt_uncertainty"));
    EXPECT_EQ(run("calibrate scan.json --angles 0:1").status, 2);
}

TEST_F(Program, BackprojectIsTheTransposeOfProjectAndOfTheMatrix) {
    const Grid grid = Grid::centred({9, 8, 5}, {0.5, 0.6, 0.7}, {0.2, 0, 0.1});
    const Values x = noise(grid.size, 1);
    writeVolume("x.mha", arrayOf(x, grid.size), grid, false, progress);
    const std::string geometry =
        " --angles 5:31 --pixel-size 1x1.2 --source-axis 20 --source-detector 35 --helical-pitch 1"
        " --detector-shape cylindrical --detector-supersampling 2";
    const std::string onGrid = geometry + " --size 9x8x5 --voxel-size 0.5x0.6x0.7 --volume-center 0.2,0,0.1";
    report("project x.mha --detector 12x7 --views 11 --precision exact --output y.mha" + geometry);
    const Values y = valuesIn("y.mha");
    EXPECT_NEAR(inner(x, volumeOf("backproject y.mha --precision exact" + onGrid)) / inner(y, y), 1, 1e-5);

    const Values diagonal =
        volumeOf("backproject --squared-weights --detector 12x7 --views 11 --precision exact" + onGrid);
    const json built = report("matrix y.mha --output a.mtx" + onGrid);
    const double frobenius = std::sqrt(inner(diagonal, Values(x.size(), 1)));
    EXPECT_EQ(built["rows"], 12 * 7 * 11);
    EXPECT_NEAR(built["norm_frobenius"], frobenius, 1e-4 * frobenius);
    EXPECT_NEAR(report("matrix a.mtx --scale -2")["norm_frobenius"], 2 * frobenius, 2e-4 * frobenius);

    const std::string solve =
        "reconstruct y.mha --values attenuation --algorithm sirt --iterations 4 --precision exact --estimate off";
    EXPECT_LT(relativeError(volumeOf(solve + " --size 9x8x5 --matrix a.mtx"), volumeOf(solve + onGrid)), 1e-4);
    EXPECT_EQ(report(solve + onGrid + " --output z.mha")["residuals"].size(), 4);
}

TEST_F(Program, BadInputExitsWith2AndLeavesNothing) {
    simulate();
    writeText("old.mha", "yesterday");
    const auto before = files();
    const std::string good = "reconstruct scan.json --output new.mha ";
    const Typed faults{{"reconstrct", "Did you mean 'reconstruct'?"},
                       {"reconstruct scan.json", "--output"},
                       {"reconstruct absent.h5 --output new.mha", "absent.h5"},
                       {"reconstruct scan.json --output old.mha", "old.mha"},
                       {"reconstruct scan.json --output nowhere/new.mha", "nowhere"},
                       {"reconstruct scan.json --output scan-projections.mha --overwrite", "is an input"},
                       {good + "--size 900000x900000x900000", "--size"},
                       {good + "--picture new.jpg", "--picture"},
                       {good + "--save-job scan.json", "scan.json"},
                       {good + "--iterations 3", "--iterations"},
                       {good + "--dark 60000", "--flat"},
                       {good + "--device cuda:99", "--device"},
                       {"simulate --output scan.json", "scan.json"},
                       {"project scan-projections.mha --views 3 --output new.mha", "--detector"},
                       {"backproject scan-projections.mha --filter hann --output new.mha", "--filter"}};
    for (const auto& [line, cause] : faults) {
        const Outcome outcome = run(line);
        EXPECT_EQ(outcome.status, 2) << line;
        EXPECT_THAT(outcome.error, HasSubstr(cause)) << line;
        EXPECT_EQ(outcome.out, "") << line;
    }
    EXPECT_EQ(files(), before);
    EXPECT_EQ(readText("old.mha"), "yesterday");
    EXPECT_THAT(json::parse(run("info absent.h5 --json").out)["error"].get<std::string>(), HasSubstr("absent.h5"));
}

TEST_F(Program, AnInterruptExitsWith130AndKeepsTheEarlierResult) {
    simulate();
    writeText("old.mha", "yesterday");
    const auto before = files();
    // The warning about radians shows that the command is under way.
    const pid_t process = start(
        "reconstruct scan.json --angles 0:0.01 --algorithm sirt --iterations 9000000 --output old.mha --overwrite");
    for (int k = 0; k < 3000 && readText("error").empty(); ++k)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    kill(process, SIGINT);
    EXPECT_EQ(finish(process).status, 130);
    EXPECT_EQ(files(), before);
    EXPECT_EQ(readText("old.mha"), "yesterday");
}

TEST_F(Program, HelpAndVersionNeedNoInput) {
    EXPECT_THAT(run("--version").out, testing::MatchesRegex("tomodesk [0-9]+\\.[0-9]+\\.[0-9]+\n"));
    for (const std::string command : {"", "reconstruct", "info", "simulate", "project", "backproject", "matrix"}) {
        const Outcome outcome = run(command + " --help");
        EXPECT_EQ(outcome.status, 0);
        EXPECT_THAT(outcome.out, HasSubstr("Examples:\n  tomodesk " + command));
    }
}

}  // namespace
}  // namespace tomodesk
