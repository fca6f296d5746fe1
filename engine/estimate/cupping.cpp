// The search for `cupping`. docs/guide/corrections.md describes the method.
#include <algorithm>

#include "engine/backend/devices.hpp"
#include "engine/core/quantile.hpp"
#include "engine/estimate/estimator.hpp"
#include "engine/job/resolve/engine_settings.hpp"
#include "engine/job/resolve/resolve.hpp"
#include "engine/operator/fbp/fbp.hpp"

namespace tomodesk {
namespace {

constexpr Index mostSide = 192;

/// The middle slice, made from p and from p^2. FBP is linear, so any mix of the two gives the mixed slice.
struct Basis {
    Grid grid;
    std::vector<float> linear, square;
};

/// Of a square of `side` mm.
Basis basisOf(const OpenedJob& job, Vec3 middle, double side, Progress& progress) {
    const double pixel = DetectorAtAxis(job.resolved.scanGeometry).width;
    const auto coarser = static_cast<Index>(std::ceil(side / pixel / mostSide));
    const auto count = static_cast<Index>(std::ceil(side / pixel / coarser));
    const Grid grid = Grid::centred({count, count, 1}, Vec3{1, 1, 1} * (pixel * coarser), middle);
    Preparation preparation = job.source.plain().preparation;
    preparation.corrections.set(correction::air, job.source.preparation.corrections.of(correction::air));
    preparation.framing.bin = std::min(coarser, job.resolved.selection.columns.size());
    Progress unheard;
    const FbpPlan plan = planFbp(framed(job.resolved.scanGeometry, preparation.framing),
                                 {.window = "hann", .extent = sampleExtent(job.resolved)}, unheard);
    const auto slice = [&](int power) {
        const Progress::Part part(progress, (power - 1) / 2.0, power / 2.0);
        preparation.corrections.set(correction::beamHardening, {2.0 - power, power - 1.0, 0, 0});
        const Array integrals = [&] {
            const Progress::Part preparing(progress, 0, 0);
            return PreparedScan(job.source.stored, preparation, progress).corrected();
        }();
        const Array made = Array::allocate(grid.size);
        filteredBackprojection(Workspace(openBackend("cpu"), Precision::exact, Index{32} << 20), plan, integrals, grid,
                               made, progress);
        return made.values();
    };
    return {grid, slice(1), slice(2)};
}

/// Of the sample alone, found in a first look at the whole field of view.
Basis basisOfSample(const OpenedJob& job, Progress& progress) {
    const ResolvedJob& resolved = job.resolved;
    const Range columns = resolved.selection.columns;
    const double axis = resolved.get(keys::center).value_or(0.5 * (columns.begin + columns.end));
    const double radius =
        std::max(axis - columns.begin, columns.end - axis) * DetectorAtAxis(resolved.scanGeometry).width;
    const double z = resolved.grid.middle().z;
    Basis field = [&] {
        const Progress::Part part(progress, 0, 0.5);
        return basisOf(job, {0, 0, z}, 2 * radius, progress);
    }();
    const Index width = field.grid.size.columns;
    const auto placeOf = [&](Index k) {
        return field.grid.position(Vector3<Index>{k % width, k / width, 0}.as<double>());
    };
    for (Index k = 0; k < width * width; ++k)
        if (std::hypot(placeOf(k).x, placeOf(k).y) > 0.97 * radius) field.linear[k] = 0;
    const float floor = 0.1f * quantile(field.linear, 0.999);
    Vec3 low{radius, radius, z}, high{-radius, -radius, z};
    for (Index k = 0; k < width * width; ++k)
        for (int way = 0; way < 2 && field.linear[k] > floor; ++way) {
            low[way] = std::min(low[way], placeOf(k)[way]);
            high[way] = std::max(high[way], placeOf(k)[way]);
        }
    const double side = std::max(high.x - low.x, high.y - low.y) + 8 * field.grid.voxel.x;
    if (!(floor > 0) || side > radius) return field;
    const Progress::Part part(progress, 0.5, 1);
    return basisOf(job, (low + high) / 2, side, progress);
}

/// The voxels of the commonest material that lie well away from any other.
std::vector<Index> insideMainMaterial(const Basis& basis) {
    constexpr Index margin = 3;
    std::vector<float> solid = basis.linear;
    const float floor = 0.05f * quantile(solid, 0.999);
    std::erase_if(solid, [&](float value) { return !(value > floor); });
    if (solid.empty() || !(floor > 0)) return {};
    const float level = median(solid);
    const Index width = basis.grid.size.columns;
    std::vector<Index> inside;
    for (Index y = margin; y < basis.grid.size.rows - margin; ++y)
        for (Index x = margin; x < width - margin; ++x) {
            bool even = true;
            for (Index j = y - margin; j <= y + margin; ++j)
                even = even &&
                       std::all_of(&basis.linear[j * width + x - margin], &basis.linear[j * width + x + margin] + 1,
                                   [&](float value) { return value > 0.6f * level && value < 1.7f * level; });
            if (even) inside.push_back(y * width + x);
        }
    return inside;
}

/// Least squares for a linear + b square = 1, again and again without the voxels that fit worst. Returns b / a.
double fitCupping(const Basis& basis) {
    constexpr std::size_t fewestVoxels = 100;
    const std::vector<Index> inside = insideMainMaterial(basis);
    if (inside.size() < fewestVoxels)
        throw InputError(
            "the middle slice shows too little of any one material to fit; move {} to where there is more, or give a "
            "number",
            keys::volumeCenter);
    std::vector<float> dataTerms(inside.size());
    double a = 1, b = 0;
    for (int round = 0; round < 6; ++round) {
        const float worst = quantile(dataTerms, 0.9);
        double ff = 0, fg = 0, gg = 0, f1 = 0, g1 = 0;
        for (std::size_t k = 0; k < inside.size(); ++k) {
            const double f = basis.linear[inside[k]], g = basis.square[inside[k]];
            if (dataTerms[k] > worst) continue;
            ff += f * f;
            fg += f * g;
            gg += g * g;
            f1 += f;
            g1 += g;
        }
        const double determinant = ff * gg - fg * fg;
        a = (f1 * gg - g1 * fg) / determinant;
        b = (g1 * ff - f1 * fg) / determinant;
        if (!(a > 0 && b / a <= keys::cupping.limits.most))
            throw InputError(
                "no value makes the middle slice even; the sample may be wider than the detector, or of many "
                "materials");
        for (std::size_t k = 0; k < inside.size(); ++k)
            dataTerms[k] = std::abs(a * basis.linear[inside[k]] + b * basis.square[inside[k]] - 1);
    }
    return std::round(std::max(b / a, 0.0) * 1000) / 1000;
}

bool applies(const Inquiry& inquiry) {
    return isAutomatic(inquiry.given, keys::cupping);
}

bool restsOn(const Option& option) {
    const std::initializer_list<OptionId> others{keys::airPatch, keys::bin, keys::size, keys::voxelSize,
                                                 keys::volumeCenter};
    return option.is(shapesIntegrals) || option.step == Step::geometry || option.step == Step::align ||
           std::ranges::count(others, OptionId(option)) > 0;
}

Estimation estimate(const Inquiry& inquiry, Progress& progress) {
    const double value = blaming(keys::cupping, [&] { return fitCupping(basisOfSample(inquiry.opened, progress)); });
    return {{{keys::cupping, value, {}, "it makes the main material most even"}}};
}

}  // namespace

const Estimator estimator::cupping{
    .applies = applies, .restsOn = restsOn, .estimate = estimate, .stage = "fit cupping"};

}  // namespace tomodesk
