#include "tests/equivalence/cases.hpp"

#include <algorithm>
#include <random>

#include "tests/reference/scans.hpp"

namespace tomodesk::reference {
namespace {

using enum Beam;

constexpr std::string_view randomPrefix = "random";
enum Use { forFbp = 1, forProjector = 2, forBoth = 3 };

struct Entry {
    std::string name;
    Use use;
    Case content;
};

Grid box(Shape size, double voxel = 1, Vec3 middle = {}) {
    return Grid::centred(size, {voxel, voxel, voxel}, middle);
}

Grid turned(Grid grid, Vec3 axis, double degrees) {
    grid.origin = rotated(grid.origin, axis, degrees);
    for (Vec3& direction : grid.axes) direction = rotated(direction, axis, degrees);
    return grid;
}

/// A quarter turn about x with no rounding, so that a view can look exactly along the grid's z.
Grid stoodUp(Grid grid) {
    const auto turn = [](Vec3 a) { return Vec3{a.x, -a.z, a.y}; };
    grid.origin = turn(grid.origin);
    for (Vec3& direction : grid.axes) direction = turn(direction);
    return grid;
}

Geometry withViews(Geometry geometry, void (*change)(View&)) {
    std::ranges::for_each(geometry.views, change);
    return geometry;
}

void offCentre(CircularScan& s) {
    s.center = 0.5 * s.columns + 1.8;
    s.centerRow = 0.5 * s.rows - 1.2;
}
void tilted(CircularScan& s) {
    offCentre(s);
    s.tilt = 3.7;
}
void offset(CircularScan& s) {
    s.center = 0.2 * s.columns;
    s.angles = evenAngles(std::ssize(s.angles), 360);
}
void shortScan(CircularScan& s) {
    s.angles = evenAngles(std::ssize(s.angles), -230, 40);
}
void wide(CircularScan& s) {
    s.sourceAxis *= 0.4;
    s.sourceDetector *= 0.4;
}
void close(CircularScan& s) {
    s.sourceDetector *= 66 / s.sourceAxis;
    s.sourceAxis = 66;
}
void far(CircularScan& s) {
    s.sourceAxis *= 300;
    s.sourceDetector *= 300;
}
void curved(CircularScan& s) {
    offCentre(s);
    wide(s);
    s.detector = DetectorShape::cylindrical;
}
void leaning(CircularScan& s) {
    s.axisTilt = 35;
    s.angles = evenAngles(std::ssize(s.angles), 360);
}
void steep(CircularScan& s) {
    leaning(s);
    s.axisTilt = 60;
}
void helical(CircularScan& s) {
    s.helicalPitch = 9;
    s.angles = evenAngles(std::ssize(s.angles), 1000);
}
void oblong(CircularScan& s) {
    s.pixelHeight *= 1.7;
}
void shuffled(CircularScan& s) {
    std::ranges::shuffle(s.angles, std::mt19937(1));
    s.angles[3] = s.angles[0];
}

void mirror(View& view) {
    view.u = -view.u;
    view.v = -view.v;
}
void transpose(View& view) {
    std::swap(view.u, view.v);
}
void yaw(View& view) {
    view.u = rotated(view.u, {0, 0, 1}, 12);
}

/// What parallel and cone beam both go through, since each has kernels of its own.
void addCommon(std::vector<Entry>& all, Beam beam, const std::string& prefix) {
    const auto add = [&](const char* name, Use use, Case content) {
        all.push_back({prefix + name, use, std::move(content)});
    };
    add("", forBoth, {scanOf(beam, {37, 21, 19}), box({37, 37, 21})});
    add("Aligned", forBoth, {scanOf(beam, {32, 32, 16}), box({32, 32, 32})});
    add("OneSlice", forBoth, {scanOf(beam, {75, 7, 23}, offCentre), box({71, 67, 1})});
    add("FiveSlices", forBoth, {scanOf(beam, {141, 5, 9}), box({133, 70, 5})});
    add("SeventySlices", forBoth, {scanOf(beam, {23, 70, 11}, offCentre), box({21, 19, 70})});
    add("ManySlices", forBoth, {scanOf(beam, {19, 150, 7}), box({17, 18, 150})});
    add("OneRow", forBoth, {scanOf(beam, {67, 1, 45}), box({67, 67, 1})});
    add("OneVoxel", forBoth, {scanOf(beam, {5, 3, 9}), box({1, 1, 1}, 1, {0.3, 0.2, 0.1})});
    add("OneView", forBoth, {scanOf(beam, {33, 9, 1}, [](CircularScan& s) { s.angles = {31}; }), box({29, 31, 9})});
    add("ThousandsOfViews", forBoth, {scanOf(beam, {9, 2, 4099}), box({9, 7, 2})});
    add("SmallVoxels", forBoth, {scanOf(beam, {23, 11, 17}), box({45, 43, 22}, 0.4)});
    add("DoubleVoxels", forBoth, {scanOf(beam, {71, 23, 11}), box({35, 33, 11}, 2)});
    add("LargeVoxels", forBoth, {scanOf(beam, {101, 35, 7}), box({35, 19, 11}, 3)});
    add("UnequalSides", forBoth, {scanOf(beam, {33, 11, 17}, oblong), Grid::centred({41, 23, 13}, {0.7, 1.3, 1.5})});
    add("PartlyOutside", forBoth, {scanOf(beam, {35, 17, 19}), box({39, 37, 19}, 1, {14.2, -9.1, 6.3})});
    add("ObliqueSlice", forBoth, {scanOf(beam, {39, 29, 17}), turned(box({43, 35, 1}, 0.9), {1, 2, 0.5}, 50)});
    add("UprightSlice", forBoth, {scanOf(beam, {39, 29, 17}), turned(box({43, 35, 1}, 0.9), {1, 0, 0}, 90)});
    add("StoodUp", forBoth, {scanOf(beam, {21, 19, 17}), stoodUp(box({15, 13, 11}))});
    add("OneViewAlongZ", forProjector,
        {scanOf(beam, {21, 19, 1}, [](CircularScan& s) { s.angles = {0}; }), stoodUp(box({15, 13, 11}))});
    add("TurnedGrid", forBoth, {scanOf(beam, {31, 9, 17}), turned(box({27, 25, 9}), {0, 0, 1}, 33)});
    add("Tilted", forBoth, {scanOf(beam, {37, 21, 19}, tilted), box({35, 33, 19})});
    add("Laminography", forBoth, {scanOf(beam, {33, 25, 19}, leaning), box({29, 31, 9})});
    add("SteepLaminography", forBoth, {scanOf(beam, {29, 27, 19}, steep), box({25, 23, 9})});
    add("Shuffled", forBoth, {scanOf(beam, {27, 7, 41}, shuffled), box({27, 27, 7})});
    add("Mirrored", forBoth, {withViews(scanOf(beam, {27, 13, 17}, offCentre), mirror), box({27, 25, 11})});
    add("Transposed", forBoth, {withViews(scanOf(beam, {27, 23, 11}), transpose), box({21, 23, 25})});
    add("Yawed", forBoth, {withViews(scanOf(beam, {27, 13, 17}), yaw), box({27, 25, 11})});
    add("NearlyCircular", forBoth, {wobbled(scanOf(beam, {29, 15, 21}), 1, 0.8, 2), box({27, 25, 11})});
    add("Offset", forFbp, {scanOf(beam, {31, 9, 31}, offset), box({47, 45, 7})});
    add("ShiftingOffset", forFbp, {wobbled(scanOf(beam, {31, 9, 31}, offset), 0, 0.8, 3), box({47, 45, 7})});
    add("Padded", forFbp,
        {scanOf(beam, {31, 9, 21}), box({31, 31, 7}), {}, {.window = "hann", .cutoff = 0.8, .edgePadding = 0.4}});
    add("LongRows", forFbp, {scanOf(beam, {701, 2, 5}), box({97, 45, 2}, 0.9, {150, 20, 0})});
    add("TiltedCloseViews", forProjector, {scanOf(beam, {37, 21, 91}, tilted), box({35, 33, 19})});
    add("TiltedSmallVoxels", forProjector, {scanOf(beam, {33, 35, 3}, tilted), box({99, 21, 97}, 0.3)});
    add("Helical", forProjector, {scanOf(beam, {25, 9, 41}, helical), box({23, 21, 33})});
    add("Wobbled", forProjector, {wobbled(scanOf(beam, {29, 23, 19}), 90, 2, 4), box({23, 21, 19})});
    add("FinePixels", forProjector, {scanOf(beam, {19, 9, 11}), box({25, 23, 11}, 0.7), {3, 1}});
    add("FineVoxels", forProjector, {scanOf(beam, {25, 11, 11}), box({13, 11, 5}, 2), {1, 2}});
}

std::vector<Entry> makeEntries() {
    std::vector<Entry> all{
        {"fan", forBoth, {scanOf(fan, {37, 21, 19}, offCentre), box({37, 37, 21})}},
        {"fanOneRow", forBoth, {scanOf(fan, {131, 1, 31}), box({131, 129, 1})}},
        {"fanFiveSlices", forProjector, {scanOf(fan, {75, 7, 37}, offCentre), box({101, 97, 5}, 0.7)}},
        {"fanSeventySlices", forBoth, {scanOf(fan, {21, 53, 11}), box({21, 19, 70}, 0.8)}},
        {"fanTilted", forBoth, {scanOf(fan, {37, 15, 19}, tilted), box({33, 35, 13})}},
        {"fanTiltedFiveSlices", forProjector, {scanOf(fan, {75, 13, 37}, tilted), box({101, 97, 5}, 0.7)}},
        {"fanTiltedSeventySlices", forProjector, {scanOf(fan, {61, 63, 11}, tilted), box({71, 69, 70}, 0.8)}},
        {"fanYawed", forBoth, {withViews(scanOf(fan, {27, 13, 17}), yaw), box({27, 25, 11})}},
        {"fanCylindrical", forBoth, {scanOf(fan, {37, 11, 19}, curved), box({29, 27, 9})}},
        {"fanObliqueSlice", forBoth, {scanOf(fan, {39, 29, 17}), turned(box({43, 35, 1}, 0.9), {1, 2, 0.5}, 50)}},
        {"fanShortScan", forFbp, {scanOf(fan, {37, 5, 31}, shortScan), box({37, 37, 5})}},
        {"coneShortScan", forFbp, {scanOf(cone, {37, 13, 31}, shortScan), box({37, 37, 11})}},
        {"coneWide", forBoth, {scanOf(cone, {41, 71, 11}, wide), box({31, 29, 45})}},
        {"coneCloseSource", forBoth, {scanOf(cone, {101, 91, 9}, close), box({81, 83, 21})}},
        {"coneManyRowsOnCylinder",
         forProjector,
         {scanOf(cone, {23, 171, 5},
                 [](CircularScan& s) {
                     s.sourceAxis *= 4;
                     s.sourceDetector *= 4;
                     s.detector = DetectorShape::cylindrical;
                 }),
          box({19, 21, 141})}},
        {"parallelHugeVoxels", forBoth, {scanOf(parallel, {1501, 3, 5}), Grid::centred({19, 17, 3}, {60, 60, 1}, {})}},
        {"fanRowsOf400", forFbp, {scanOf(fan, {400, 3, 5}), box({45, 37, 3}, 7)}},
        {"fanRowsOf1100", forFbp, {scanOf(fan, {1100, 1, 4}), box({45, 37, 1}, 1, {300, 0, 0})}},
        {"parallelRowsOf2100", forFbp, {scanOf(parallel, {2100, 1, 3}), box({45, 37, 1})}},
        {"parallelRowsOf4200", forFbp, {scanOf(parallel, {4200, 2, 2}), box({45, 37, 2})}},
        {"coneTallVoxels", forFbp, {scanOf(cone, {91, 161, 7}), box({35, 29, 75}, 2)}},
        {"coneFarSource", forBoth, {scanOf(cone, {31, 15, 17}, far), box({31, 29, 15})}},
        {"coneCylindrical", forBoth, {scanOf(cone, {37, 21, 19}, curved), box({29, 27, 15})}},
        {"coneTiltedCylinder",
         forBoth,
         {scanOf(cone, {37, 21, 11}, [](CircularScan& s) { curved(s), tilted(s); }), box({29, 27, 15})}},
        {"coneTiltedArc",
         forProjector,
         {scanOf(cone, {31, 25, 45}, [](CircularScan& s) { tilted(s), s.angles = evenAngles(45, 50, 20); }),
          box({81, 75, 69}, 0.35)}},
        {"coneTiltedHugeVoxels", forProjector, {scanOf(cone, {401, 301, 1}, tilted), box({11, 13, 9}, 25)}},
        {"coneTiltedSourceInGrid",
         forProjector,
         {scanOf(cone, {21, 11, 13}, [](CircularScan& s) { wide(s), tilted(s); }), box({115, 103, 41}, 0.7)}},
        {"coneSourceOnPlane",
         forProjector,
         {scanOf(cone, {21, 11, 12},
                 [](CircularScan& s) {
                     s.sourceDetector *= 14 / s.sourceAxis;
                     s.sourceAxis = 14;
                     s.angles = evenAngles(12, 360);
                 }),
          box({45, 43, 9}, 0.7)}},
        {"coneSourceInGrid", forProjector, {scanOf(cone, {21, 11, 13}, wide), box({45, 43, 9})}},
    };
    addCommon(all, parallel, "parallel");
    addCommon(all, cone, "cone");
    return all;
}

const std::vector<Entry>& entries() {
    static const std::vector<Entry> all = makeEntries();
    return all;
}

std::vector<std::string> namesFor(Use use) {
    std::vector<std::string> names;
    for (const Entry& entry : entries())
        if (entry.use & use) names.push_back(entry.name);
    return names;
}

Case randomCase(unsigned seed) {
    std::mt19937 generator(seed);
    const auto whole = [&](int low, int high) { return std::uniform_int_distribution(low, high)(generator); };
    const auto real = [&](double low, double high) { return std::uniform_real_distribution(low, high)(generator); };
    const auto beam = static_cast<Beam>(seed % 3);
    Case made{scanOf(beam, {whole(9, 30), whole(4, 14), whole(2, 14)}, [&](CircularScan& s) {
        for (double& angle : s.angles) angle = real(0, 360);
        s.center = real(0.3, 0.7) * s.columns;
        s.pixelHeight *= real(0.7, 1.5);
        if (whole(0, 2) == 0) s.tilt = real(-20, 20);
        if (whole(0, 3) == 0) s.helicalPitch = real(-6, 6);
        if (beam != parallel && whole(0, 2) == 0) s.detector = DetectorShape::cylindrical;
    })};
    if (beam != fan && whole(0, 3) == 0) made.geometry = wobbled(made.geometry, 60, 1, seed);
    made.grid = Grid::centred({whole(5, 20), whole(5, 20), whole(2, 12)}, {real(0.5, 2), real(0.5, 2), real(0.5, 2)},
                              {real(-2, 2), real(-2, 2), real(-1, 1)});
    if (whole(0, 3) == 0) made.grid = turned(made.grid, {real(-1, 1), real(-1, 1), 1}, 70);
    if (whole(0, 1) == 0) made.supersampling = {whole(1, 3), whole(1, 2)};
    return made;
}

}  // namespace

std::vector<std::string> fbpCases() {
    return namesFor(forFbp);
}

std::vector<std::string> projectorCases() {
    return namesFor(forProjector);
}

std::vector<std::string> mainCases() {
    return {"parallel",   "parallelTilted",  "parallelLaminography", "fan", "fanYawed", "cone",
            "coneTilted", "coneCylindrical", "coneLaminography"};
}

std::vector<std::string> randomCases() {
    std::vector<std::string> names;
    for (int seed = 1; seed <= 24; ++seed) names.push_back(std::string(randomPrefix) + std::to_string(seed));
    return names;
}

Case caseNamed(const std::string& name) {
    if (name.starts_with(randomPrefix)) return randomCase(std::stoul(name.substr(randomPrefix.size())));
    return entries().at(std::ranges::find(entries(), name, &Entry::name) - entries().begin()).content;
}

}  // namespace tomodesk::reference
