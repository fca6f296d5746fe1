#include "gui/model/health_check.hpp"

#include "gui/model/text.hpp"

namespace tomodesk::gui {

void HealthCheck::check(const Scan& scan) {
    const std::pair wanted(without(scan.settled, {Step::reconstruct}), scan.opening);
    if (std::exchange(checked_, wanted) == wanted) return;
    report_.reset();
    const auto take = [this](const Report& report) {
        report_ = std::make_shared<Report>(report);
        Q_EMIT changed();
    };
    const auto work = [this, wanted, take](Progress& progress) -> Lane::Then {
        Report report;
        try {
            report.findings = pipeline_.of(wanted.second).health(wanted.first, progress);
        } catch (const Stopped&) {
            report.gaps << "The check was stopped.";
        }
        for (const std::string& warning : progress.warnings()) report.gaps << qt(warning);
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
