#include "engine/cli/commands.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/job/simulation.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;

void simulate(const Call& call) {
    const fs::path jobFile = call.output(), projections = simulatedProjections(jobFile);
    checkSmallOutput(keys::output, jobFile, ".json", call.overwrite());
    checkOutputFile(projections, 0, call.overwrite());
    const Job job = simulateScan(call.job(), jobFile, call.progress);
    call.report.setFile("projections", projections, fmt::format("a simulated {}-beam scan", job.text(keys::beam)));
    call.report.setFile("output", jobFile, "the job that reconstructs it");
    call.report.setDevice("cpu", call.progress);
}

}  // namespace

Subcommand simulateCommand() {
    return {
        {.summary = "Simulates a scan of a phantom.",
         .command = Command::simulate,
         .inputName = "",
         .flags = {{"output", "JOB.json", "The job to write. The projections go beside it.", true}, overwriteFlag()},
         .examples = R"(  tomodesk simulate --output scan.json
  tomodesk simulate --beam parallel --detector 512x64 --noise 1 --center-error 4.5 --output noisy.json
)"},
        simulate};
}

}  // namespace tomodesk
