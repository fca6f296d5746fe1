// Filtered back-projection, and the Fourier method, which shares its filter.
#include "engine/io/sources.hpp"
#include "engine/io/words.hpp"
#include "engine/methods/method.hpp"
#include "engine/operator/fbp/gridding_plan.hpp"

namespace tomodesk {
namespace {

std::vector<double> gainsIn(const Value& source) {
    auto [gains, unit] = listIn(source, Listed::gains);
    if (!unit.empty() && unit != "linear" && unit != "relative")
        throw InputError("{} gives gains in {}, but they must be plain factors", sourceName(source), excerpt(unit));
    if (gains.size() < 2) throw InputError("{} holds one gain, and a window needs at least two", sourceName(source));
    return gains;
}

FilterSettings filterOf(const Settings& job) {
    FilterSettings settings;
    settings.window = job.get(keys::filter).value_or(settings.window);
    settings.cutoff = job.get(keys::filterCutoff).value_or(settings.cutoff);
    settings.parameter = job.get(keys::filterParameter);
    settings.edgePadding = job.get(keys::edgePadding).value_or(settings.edgePadding);
    settings.skipsOutside = job.get(keys::outside) == "skip";
    if (const Value* source = job.source(keys::filterFile))
        settings.gains = blaming(keys::filterFile, [&] { return gainsIn(*source); });
    return settings;
}

void resolveFilter(Settings& job, Index /*views*/) {
    if (const auto window = job.get(keys::filter))
        if (const auto parameter = defaultWindowParameter(*window)) job.byDefault(keys::filterParameter, *parameter);
}

}  // namespace

Method fbpMethod() {
    const auto amount = [](const FbpPlan& plan, const Grid& grid) { return updates(grid.size, plan.measured.planes); };
    return {.name = "fbp",
            .coneTitle = "FDK",
            .options = {keys::filter, keys::filterCutoff, keys::filterParameter, keys::filterFile, keys::edgePadding,
                        keys::outside},
            .resolve = resolveFilter,
            .analytic = {{.filter = filterOf, .work = {"back-projection", 2e9, 3e11}, .amountOfWork = amount}}};
}

Method fourierMethod() {
    const auto filter = [](const Settings& job) {
        FilterSettings settings = filterOf(job);
        settings.fourier = true;
        return settings;
    };
    const auto pixelsAndVoxels = [](const FbpPlan& plan, const Grid& grid) {
        const Index frequencies = GriddingPlan::layoutFor(plan.upright, grid, Precision::fast).lastFrequency;
        return 1.0 * grid.size.planes * (grid.size.planeSize() + frequencies * plan.measured.planes);
    };
    const auto oneViewAndTwoSlices = [](const FbpPlan& plan, const Grid& grid) {
        const GriddingLayout layout = GriddingPlan::layoutFor(plan.upright, grid, Precision::exact);
        return LeastMemory{layout.bytesFor(1, 1), layout.bytesFor(1, 1) + bytesForCpuThreads(layout)};
    };
    return {.name = "fourier",
            .title = "Fourier",
            .options = fbpMethod().options,
            .beams = {"parallel"},
            .resolve = resolveFilter,
            .analytic = {{.filter = filter,
                          .work = {"gridding", 4e7, 4e9},
                          .amountOfWork = pixelsAndVoxels,
                          .leastMemory = oneViewAndTwoSlices}}};
}

}  // namespace tomodesk
