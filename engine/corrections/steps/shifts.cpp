// Moves each frame to the right, or down. The numbers say how far.
#include "engine/corrections/correction_chain.hpp"
#include "engine/io/sources.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<std::filesystem::path> columnShifts{Step::correct, {
    .name = "column-shifts", .label = "Column shifts", .type = OptionType::file, .choices = {"off"},
    .defaultText = "the file's; else none",
    .help = "A text file that says for each view by how many pixels to move its frame to the right.",
    .advanced = true, .content = Content::list, .traits = shapesIntegrals | ofOneScan | neverShared}};
const Key<std::filesystem::path> rowShifts{Step::correct, {
    .name = "row-shifts", .label = "Row shifts", .type = OptionType::file, .choices = {"off"},
    .defaultText = "the file's; else none",
    .help = "A text file that says for each view by how many pixels to move its frame down.", .advanced = true,
    .content = Content::list, .traits = shapesIntegrals | ofOneScan | neverShared}};
// clang-format on
}  // namespace keys

namespace {

/// The taps of the interpolation.
constexpr Index margin = 3;

Numbers givenShifts(const Settings& job, const Value& source, bool down) {
    auto [shifts, unit] = listIn(source, down ? Listed::rowShifts : Listed::columnShifts);
    if (unit.empty() || namesPixels(unit)) return shifts;
    const auto millimetres = millimetresPer(unit);
    const std::string start = fmt::format("{} gives shifts in {}", sourceName(source), excerpt(unit));
    if (!millimetres) throw InputError("{}, which is neither pixels nor a known length", start);
    if (job.get(keys::beam) != "parallel")
        throw InputError("{}, which could be measured at the sample or at the detector; give pixels", start);
    if (job.origin(keys::pixelSize).value_or(Origin::fallback) == Origin::fallback)
        throw InputError("{}, but no pixel size is known; give {}, or shifts in pixels", start, keys::pixelSize);
    const double pixels = *millimetres / (*job.get(keys::pixelSize))[down ? 1 : 0];
    for (double& shift : shifts) shift *= pixels;
    return shifts;
}

/// What the scan's file says, for the frames once they are turned.
Numbers statedShifts(const Framing& turn, const StatedGeometry& stated, bool down) {
    Numbers shifts = down == (turn.rotation % 180 == 0) ? stated.rowShifts : stated.columnShifts;
    const bool turnedOver = turn.rotation == 180 || turn.rotation == (down ? 90 : 270);
    if (turnedOver != (!down && turn.mirrored)) std::ranges::transform(shifts, shifts.begin(), std::negate());
    return shifts;
}

template <bool Down>
Numbers resolve(Settings& job, const ScanInUse& scan) {
    const Option& option = Down ? keys::rowShifts : keys::columnShifts;
    if (job.as<std::string>(option)) return {};
    const Value* given = job.source(option);
    Numbers shifts = given ? givenShifts(job, *given, Down) : statedShifts(scan.turn, scan.stored.geometry, Down);
    const std::string source = given ? sourceName(*given) : scan.stored.path.string();
    if (!shifts.empty() && std::ssize(shifts) != scan.frames.planes)
        throw InputError("{} holds {} shifts, and the scan has {} views", source, shifts.size(), scan.frames.planes);
    const Index side = Down ? scan.frames.rows : scan.frames.columns;
    for (const double shift : shifts)
        if (!(std::abs(shift) <= side))
            throw InputError("{} moves a frame by {} pixels, and the frames have {}; off leaves them unmoved", source,
                             shift, side);
    return shifts;
}

template <bool Down>
Halo halo(const Numbers& shifts, const Binning& binning) {
    const auto [least, most] = std::ranges::minmax(shifts);
    const Index reach = static_cast<Index>(std::max(-least, most) / (Down ? binning.rows : binning.columns)) + margin;
    return Down ? Halo{0, reach} : Halo{reach, 0};
}

template <bool Down>
void add(const Numbers& shifts, CorrectionChain& chain, const Preparing& scan) {
    std::optional<Index> reach;
    for (Index plane = 0; plane < std::ssize(chain.views); ++plane) {
        ViewTerms& view = chain.views[plane];
        (Down ? view.down : view.right) =
            shifts.at(scan.preparation.framing.storedView(plane)) / (Down ? chain.binning.rows : chain.binning.columns);
        if (view.right != 0 || view.down != 0)
            reach = std::max(reach.value_or(0), static_cast<Index>(std::abs(view.down)) + margin);
    }
    // One step moves both ways.
    if (std::holds_alternative<ShiftFrames>(chain.steps.back().kernel)) chain.steps.pop_back();
    if (reach) chain.steps.push_back({ShiftFrames{}, {}, reach});
}

}  // namespace

const Correction correction::columnShifts{.options = {keys::columnShifts},
                                          .resolve = resolve<false>,
                                          .add = add<false>,
                                          .halo = halo<false>,
                                          .basic = true,
                                          .fingerprint = "shifts"};
const Correction correction::rowShifts{.options = {keys::rowShifts},
                                       .resolve = resolve<true>,
                                       .add = add<true>,
                                       .halo = halo<true>,
                                       .basic = true,
                                       .fingerprint = "shifts"};

}  // namespace tomodesk
