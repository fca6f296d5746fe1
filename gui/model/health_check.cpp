#include "gui/model/health_check.hpp"

#include "engine/run/runner.hpp"
#include "gui/model/search.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

/// Of the reconstruction's options, only the algorithm changes the advice.
Job forHealth(const LoadedScan& scan) {
    Job job = without(scan.settled, {Step::reconstruct});
    if (const Value* algorithm = scan.settled.find(keys::algorithm)) job.set(keys::algorithm, *algorithm);
    return job;
}

/// Where the remedy is another algorithm.
void addForecast(Finding& finding, const Job& job, Runner& runner) {
    const auto algorithm = finding.remedy.find(keys::algorithm);
    if (algorithm == finding.remedy.end()) return;
    try {
        const Forecast forecast = runner.forecast(withRemedy(job, finding));
        finding.advice += fmt::format(" Here {} takes about {} on {}.", algorithm->second,
                                      durationText(forecast.seconds).toStdString(), forecast.device);
    } catch (const InputError& error) {
        finding.advice += fmt::format(" It can't run as the job is: {}.", error.what());
    }
}

}  // namespace

void HealthCheck::check(const LoadedScan& scan) {
    const std::pair wanted(scan.settled, scan.opening);
    if (std::exchange(checked_, wanted) == wanted) return;
    report_.reset();
    const auto take = [this](const Report& report) {
        report_ = std::make_shared<Report>(report);
        Q_EMIT changed();
    };
    const auto work = [this, wanted, take, job = forHealth(scan)](Progress& progress) -> Lane::Then {
        Report report;
        try {
            const Health health = opener_.of(wanted.second).health(job, progress);
            report = {health.findings, {}, health.framesChecked};
            for (const std::string& gap : health.gaps) report.gaps << qt(gap);
            Runner runner(Runner::Use::once, Search::done);
            for (Finding& finding : report.findings) addForecast(finding, wanted.first, runner);
        } catch (const Stopped&) {
            report.gaps << "The check was stopped.";
        }
        return [take, report] { take(report); };
    };
    lane_.submit({"health", work, [take](const QString& reason) { take({.gaps = {"Not checked. " + reason}}); }});
}

void HealthCheck::interrupt() {
    if (report_) return;
    lane_.cancelAll();
    checked_ = {};
}

}  // namespace tomodesk::gui
