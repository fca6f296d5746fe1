#include "engine/estimate/axis.hpp"

#include <numbers>

#include "engine/estimate/estimator.hpp"

namespace tomodesk {
namespace {

/// In pixels. A smaller error doesn't show, and a typed value is let be up to the larger.
constexpr double harmlessShift = 0.1, toleratedShift = 1;

/// To digits that are quick to type and still finer than the estimate.
void round(Estimate& estimate, double perUnit) {
    estimate = {std::round(estimate.value * perUnit) / perUnit + 0.0,
                std::ceil(estimate.uncertainty * perUnit) / perUnit};
}

Alignment searchFrom(const OpenedJob& job, const CircularScan& scan, Sought sought, Progress& progress) {
    Alignment found = findAlignment(unbinnedIntegrals(job, progress), scan, sought, progress);
    if (found.center) {
        found.center->value += job.resolved.selection.columns.begin;
        round(*found.center, 100);
    }
    if (found.tilt) {
        found.tilt->value = std::remainder(found.tilt->value, 360);
        round(*found.tilt, 1000);
    }
    return found;
}

/// How far the slant misplaces details at the side of the detector.
double slantInPixels(const ResolvedJob& job) {
    const CircularScan& scan = *job.circular;
    if (scan.beam == Beam::parallel) return 0;
    const double half = 0.5 * job.selection.columns.size();
    return std::abs(scan.slant) * std::numbers::pi / 180 * half * half * scan.pixelWidth / scan.sourceDetector;
}

/// What the data say of the center or the tilt, against the value that the job has without them.
struct Comparison {
    OptionId option;
    Estimate estimate;
    double standing;
    /// In the option's unit.
    double onePixel;
    /// By how many uncertainties it must differ.
    double caution = 2;

    double difference() const { return std::abs(estimate.value - standing); }
    bool differs() const { return difference() > harmlessShift * onePixel + caution * estimate.uncertainty; }

    void conclude(const Inquiry& inquiry, const std::string& evidence, Estimation& made) const {
        if (inquiry.leavesOpen(option)) {
            made.values.push_back({option, differs() ? estimate.value : standing, estimate.uncertainty, evidence,
                                   !differs() && !inquiry.given.has(option)});
            return;
        }
        const ResolvedJob& job = inquiry.opened.resolved;
        if (difference() <=
            (toleratedShift * job.selection.bin + slantInPixels(job)) * onePixel + 2 * caution * estimate.uncertainty)
            return;
        made.findings.push_back(
            remediable("axis",
                       fmt::format("{} is {}, but the projections show {} +/- {}, so edges will come out "
                                   "blurred or doubled.",
                                   option, standing, estimate.value, estimate.uncertainty),
                       fmt::format("Leave {} out to take what they show.", option), option, "default"));
    }
};

void concludeDirection(const Inquiry& inquiry, Direction direction, Estimation& made) {
    const std::string standing = inquiry.opened.resolved.choice(keys::reverseAngles),
                      other = standing == "on" ? "off" : "on";
    const bool open = inquiry.leavesOpen(keys::reverseAngles) && inquiry.leavesOpen(keys::angles);
    const char* evidence = "opposite rays match only in this direction of rotation";
    if (open && direction == Direction::confirmed)
        made.values.push_back({keys::reverseAngles, standing, {}, evidence, true});
    if (direction != Direction::reversed) return;
    if (open && inquiry.opened.resolved.estimates())
        made.values.push_back({keys::reverseAngles, other, {}, evidence});
    else
        made.findings.push_back(remediable(
            "direction",
            "The data fit the opposite direction of rotation better, so edges will come out blurred or doubled.",
            fmt::format("Give {} {}.", keys::reverseAngles, other), keys::reverseAngles, other));
}

void concludePitch(const Inquiry& inquiry, Direction pitch, Estimation& made) {
    if (pitch == Direction::undecided) return;
    const double standing = inquiry.opened.resolved.number(keys::helicalPitch);
    const bool confirmed = pitch == Direction::confirmed;
    if (inquiry.leavesOpen(keys::helicalPitch) && (confirmed || inquiry.opened.resolved.estimates()))
        made.values.push_back({keys::helicalPitch,
                               confirmed ? standing : -standing,
                               {},
                               "opposite rays match only with this sign of the pitch",
                               confirmed});
    else if (!confirmed)
        made.findings.push_back(remediable(
            "pitch", "The data fit a helical pitch of the opposite sign better, so the volume will come out smeared.",
            fmt::format("Give {} {:.10g}.", keys::helicalPitch, -standing), keys::helicalPitch,
            fmt::to_string(-standing)));
}

void concludeUndecided(const Inquiry& inquiry, const Alignment& found, Estimation& made) {
    for (const OptionId name : std::initializer_list<OptionId>{keys::center, keys::tilt})
        if (isAutomatic(inquiry.given, name))
            throw OptionError(name, "the data can't decide where the axis is: {}", found.doubt);
    if (!inquiry.leavesOpen(keys::center) || found.featureless) return;
    made.findings.push_back({"axis",
                             fmt::format("The center of rotation was not found, so it stays at {}: {}.",
                                         inquiry.opened.resolved.number(keys::center), found.doubt),
                             fmt::format("If edges come out doubled, give {}.", keys::center), keys::center});
}

bool restsOn(const Option& option) {
    return option.is(shapesIntegrals) || option.step == Step::geometry || option.step == Step::align ||
           option == keys::bin;
}

bool applies(const Inquiry& inquiry) {
    const ResolvedJob& job = inquiry.opened.resolved;
    if (!job.circular || job.has(keys::matrix) || job.has(keys::beadSpacing)) return false;
    if (isAutomatic(inquiry.given, keys::center) || isAutomatic(inquiry.given, keys::tilt)) return true;
    return job.estimates() && !inquiry.placedByCaller() && (!inquiry.liesAcross || inquiry.leavesOpen(keys::center));
}

class Axis {
public:
    Estimation operator()(const Inquiry& inquiry, Progress& progress) {
        const ResolvedJob& job = inquiry.opened.resolved;
        const bool seeksTilt = job.estimates() || isAutomatic(inquiry.given, keys::tilt);
        const bool seeksCenter = job.estimates() || isAutomatic(inquiry.given, keys::center);
        CircularScan scan = selectedScan(job);
        Estimation made;
        Alignment found;
        bool tiltStands = true;
        if (seeksTilt) {
            // From a round start, so that the result is kept while a tilt is dragged.
            CircularScan start = scan;
            start.tilt = 4 * std::round(scan.tilt / 4);
            found = search(both_, inquiry.opened, start, Sought::centerAndTilt, progress);
        }
        if (found.tilt) {
            // A tilt rests on the rows far from the middle, which mirror each other least exactly.
            const Comparison tilt{keys::tilt, *found.tilt, scan.tilt, tiltOfOnePixel(job), 4};
            tilt.conclude(inquiry, "opposite projections mirror each other about an axis of this tilt", made);
            tiltStands = !inquiry.leavesOpen(keys::tilt) || !tilt.differs();
        } else if (found.center && isAutomatic(inquiry.given, keys::tilt)) {
            made.findings.push_back(
                {"axis",
                 fmt::format("The data can't decide the tilt, so it stays at {} degrees: {}.", scan.tilt, found.doubt),
                 "", keys::tilt});
        }
        // The center must suit the tilt that is used.
        const bool otherTilt = found.tilt ? found.tilt->value != scan.tilt : !seeksTilt || std::fmod(scan.tilt, 4) != 0;
        if (tiltStands && otherTilt && inquiry.leavesOpen(keys::center))
            if (const Alignment closer = search(center_, inquiry.opened, scan, Sought::center, progress);
                closer.center || !found.center)
                found = closer;
        if (!found.center) {
            concludeUndecided(inquiry, found, made);
            return made;
        }
        if (seeksCenter)
            Comparison{keys::center, *found.center, job.number(keys::center), 1}.conclude(
                inquiry,
                found.byCentroids ? "the sample's shadow swings about this column"
                                  : "opposite projections mirror each other about this column",
                made);
        concludeDirection(inquiry, found.direction, made);
        concludePitch(inquiry, found.pitch, made);
        return made;
    }

private:
    using Search = StageCache<std::pair<ScanSource::Key, Geometry>, Alignment>;

    static Alignment search(Search& kept, const OpenedJob& job, const CircularScan& scan, Sought sought,
                            Progress& progress) {
        return kept.get({job.source.plain().key(), scan.geometry()}, progress,
                        [&] { return searchFrom(job, scan, sought, progress); });
    }

    Search both_, center_;
};

}  // namespace

CircularScan selectedScan(const ResolvedJob& job) {
    const Selection& used = job.selection;
    CircularScan scan = *job.circular;
    scan.centerRow = scan.centerRow.value_or(0.5 * (scan.rows - 1)) - used.rows.begin;
    scan.center.reset();
    scan.columns = used.columns.size();
    scan.rows = used.rows.size();
    scan.angles.clear();
    for (const Index view : used.views) scan.angles.push_back(job.circular->angles[view]);
    return scan;
}

Alignment searchAxis(const OpenedJob& job, Sought sought, Progress& progress) {
    return searchFrom(job, selectedScan(job.resolved), sought, progress);
}

double tiltOfOnePixel(const ResolvedJob& job) {
    return 180 / std::numbers::pi / (0.5 * std::max(job.selection.columns.size(), job.selection.rows.size()));
}

bool isSlanted(const ResolvedJob& job) {
    return slantInPixels(job) > harmlessShift;
}

const Estimator estimator::axis{.applies = applies, .restsOn = restsOn, .estimate = Axis(), .stage = "align"};

}  // namespace tomodesk
