// The search for `metal`. docs/guide/metal.md describes it.
#include "engine/estimate/metal/metal.hpp"

#include "engine/backend/devices.hpp"
#include "engine/core/file_storage.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/estimate/metal/metal_mending.hpp"
#include "engine/job/resolve/engine_settings.hpp"

namespace tomodesk {
namespace {

constexpr Index leastColumns = 16;

MetalMending mendingOf(const OpenedJob& job, const Workspace& workspace, const Framing& framing, const Array& integrals,
                       align::Reduction reduction, Progress& progress) {
    return {workspace, align::ReducedScan::read(workspace, integrals, reduction, progress).values,
            reduction.of(framed(job.resolved.scanGeometry, framing)), sampleExtent(job.resolved), progress};
}

Estimation leftAlone(std::string evidence) {
    return {{{keys::metal, std::string("off"), {}, std::move(evidence)}}};
}

Estimation mend(const Inquiry& inquiry, Progress& progress) {
    constexpr Index mostColumns = 1024, side = 256;
    constexpr int rounds = 8;
    const OpenedJob& job = inquiry.opened;
    const Selection& used = job.resolved.selection;
    const Shape shape = used.shape();
    if (shape.columns < leastColumns)
        throw InputError("it needs {} columns, and the scan has {}", leastColumns, shape.columns);
    const Workspace workspace = inquiry.workspaceFor(job);
    const auto reduction = align::Reduction::toFit(shape, mostColumns, side);
    Progress unheard({}, &progress);
    const Preparation& preparation = job.source.preparation;
    Backend& backend = workspace.backend();
    const Card card = backend.isCard() ? Card{&backend, workspace.blockBytes()} : Card{};
    const Array integrals = job.source.ready()
                                ? job.source.stored
                                : PreparedScan(job.source.stored, preparation, unheard, card).corrected();
    progress.beginStage("mend metal");
    MetalMending mending = [&] {
        const Progress::Part part(progress, 0, 0.3);
        return mendingOf(job, workspace, preparation.framing, integrals, reduction, progress);
    }();
    if (!mending.levels()) return leftAlone("nothing in the sample is much denser than the rest");
    const Streaks streaks = [&] {
        const Progress::Part part(progress, 0.3, 0.7);
        return mending.refine(rounds, progress);
    }();
    if (!streaks.areMended()) return leftAlone("the sample's dense parts leave no streaks that it would remove");
    const Progress::Part part(progress, 0.7, 1);
    // The run that follows needs all of a limit for itself.
    const auto allocate = [&](Shape size) {
        return job.resolved.has(keys::memoryLimit) ? scratchArray(workspace.budget().scratch, size)
                                                   : workspace.offCard().allocate(size);
    };
    const auto patch =
        std::make_shared<MetalPatch>(mending.patch(integrals, job.resolved.geometry, reduction, allocate, progress));
    for (ViewImages* images : {&patch->guide, &patch->metal}) {
        images->columns = {used.columns.begin + used.bin * images->columns.first, used.bin * images->columns.step};
        images->rows = {used.rows.begin + used.rowBin() * images->rows.first, used.rowBin() * images->rows.step};
    }
    patch->views = used.views;
    const std::string evidence = fmt::format(
        "mending the shadow of all that is above {:.3g} per mm removes streaks of {:.0f}% of the main material",
        mending.levels()->threshold, 100 * streaks.size);
    return {.values = {{keys::metal, std::string("auto"), {}, evidence}}, .learned = {.metal = patch}};
}

bool applies(const Inquiry& inquiry) {
    return inquiry.opened.resolved.get(keys::metal) == "auto" && !inquiry.given.learned.metal;
}

bool restsOn(const Option& option) {
    return shapesVolume(option) || option.step == Step::correct || option == keys::motion;
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    return blaming(keys::metal, [&] { return mend(inquiry, progress); });
}

}  // namespace

std::optional<Finding> findMetal(const OpenedJob& job, Progress& progress) {
    constexpr Index mostViews = 144, mostColumns = 128, side = 96, pieceBytes = Index{16} << 20;
    constexpr int rounds = 3;
    const ResolvedJob& resolved = job.resolved;
    if (resolved.get(keys::metal) != "off" || resolved.origin(keys::metal) == Origin::found ||
        resolved.selection.columns.size() < leastColumns)
        return {};
    Framing framing = job.source.preparation.framing;
    framing.bin = 1;
    framing.views = spreadViews(resolved.selection.views, mostViews);
    Progress unheard({}, &progress);
    const Array integrals = sampleIntegrals(job, framing, unheard);
    MetalMending mending = mendingOf(job, Workspace(openBackend("cpu"), Precision::fast, pieceBytes), framing,
                                     integrals, align::Reduction::toFit(integrals.shape(), mostColumns, side), unheard);
    if (!mending.levels()) return {};
    const Streaks streaks = mending.refine(rounds, unheard);
    if (!streaks.areMended()) return {};
    return remediable("metal",
                      fmt::format("Parts of the sample are up to {:.0f} times as dense as the rest, as metal is, and "
                                  "their streaks change the rest by about {:.0f}%.",
                                  mending.levels()->peak / mending.levels()->main, 100 * streaks.size),
                      fmt::format("Give {} auto.", keys::metal), keys::metal, "auto");
}

const Estimator estimator::metal{.applies = applies, .restsOn = restsOn, .estimate = estimate};

}  // namespace tomodesk
