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

Section seriesSection{Step::scan, ofScans};
const Key<double> viewsPerVolume{seriesSection, {
    .name = "views-per-volume", .label = "Views per volume", .limits = whole(1, 1e9), .defaultText = "all",
    .help = "Makes a time series (4D CT), with a volume from each run of this many views. The output's name holds "
            "{time}, or has a format with a time axis.", .advanced = true, .traits = shapesIntegrals}};
const Key<double> viewsBetweenVolumes{seriesSection, {
    .name = "views-between-volumes", .label = "Views between volumes", .limits = whole(1, 1e9),
    .defaultText = "the views per volume",
    .help = "In a time series, the step from one volume's first view to the next one's. A smaller one gives a sliding "
            "window.", .advanced = true, .traits = shapesIntegrals}};
const Key<double> time{seriesSection, {
    .name = "time", .label = "Time", .limits = whole(0, 1e9), .defaultText = "all",
    .help = "The one volume of a time series to make, counted from 0.", .advanced = true, .traits = shapesIntegrals}};
const Key<Numbers> heights{seriesSection, {
    .name = "heights", .label = "Heights of the scans", .type = OptionType::numbers, .unit = "mm", .limits = position,
    .parts = {"Z1,Z2,..."}, .onePartForAll = true, .defaultText = "found where they overlap; else the files'",
    .help = "For scans that are joined (stitched): the height of each in the sample, in their order. Only the "
            "differences count.", .advanced = true, .traits = ofOneScan | neverShared}};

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
