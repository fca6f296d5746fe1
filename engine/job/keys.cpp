#include "engine/job/keys.hpp"

#include "engine/job/phantom.hpp"

namespace tomodesk::keys {

// clang-format off
Section searchSection{Step::scan, ofScans};
const Key<std::string> estimate{searchSection, {
    .name = "estimate", .label = "Find what is not given", .type = OptionType::choice, .choices = {"on", "off"},
    .fallback = "on"s, .formerly = "off"s,
    .help = "on estimates missing values from the projections and excludes bad frames. off takes the scan "
            "literally, and corrects only dead pixels.", .traits = shapesIntegrals}};

Section simulationSection{Step::start, {Command::simulate}};
const Key<std::string> phantom{simulationSection, {
    .name = "phantom", .label = "Phantom", .type = OptionType::choice, .choices = phantomNames(),
    .fallback = "shepp-logan"s, .help = "The object to scan."}};
const Key<Numbers> detector{simulationSection, {
    .name = "detector", .label = "Detector", .type = OptionType::numbers, .unit = "pixels", .limits = whole(1, 65536),
    .parts = {"COLUMNS", "ROWS"}, .separator = 'x', .defaultText = "192x192 in a simulation",
    .help = "The size of the detector, where no scan gives it.", .commands = withoutScan}};
const Key<double> views{simulationSection, {
    .name = "views", .label = "Views", .limits = whole(1, 1e6),
    .defaultText = "1.5 per column in a simulation; else as many as the angles or vectors in a file",
    .help = "The number of views, where no scan gives it.", .commands = withoutScan}};
const Key<double> noise{simulationSection, {
    .name = "noise", .label = "Noise", .unit = "%", .limits = {0, 20}, .fallback = 0.0,
    .help = "The deviation of the open beam's intensity. Elsewhere it follows the root of the intensity, as "
            "photon noise does."}};
const Key<double> centerError{simulationSection, {
    .name = "center-error", .label = "Center error", .unit = "pixels", .limits = position, .fallback = 0.0,
    .help = "Puts the axis this far to the right of the middle column, without telling the job."}};
const Key<double> seed{simulationSection, {
    .name = "seed", .label = "Seed", .limits = whole(0, 1e9), .fallback = 1.0, .help = "Picks the noise.",
    .advanced = true}};
// clang-format on

}  // namespace tomodesk::keys
