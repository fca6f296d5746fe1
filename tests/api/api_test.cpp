// What only a caller in C++ can do, through the shared library. The Python module's tests cover the rest.
#include <gmock/gmock.h>

#include <fstream>
#include <numbers>
#include <tomodesk/tomodesk.hpp>

namespace tomodesk::api {
namespace {

using namespace testing;

class Api : public Test {
protected:
    const Geometry geometry{{{"detector", {3, 1}}, {"angles", {0, 90}}, {"pixel-size", 2}}};
    const Projector projector{geometry, {{"size", {3, 3, 1}}, {"device", "cpu"}}};
    std::vector<float> image{1, 2, 3, 4, 5, 6, 7, 8, 9}, sinogram = std::vector<float>(6);
    const Array volume{image.data(), {1, 3, 3}}, stack{sinogram.data(), {2, 1, 3}};
};

auto refuses(const char* reason) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(reason));
}

TEST_F(Api, ProjectsAndBackprojects) {
    projector.project(volume, stack);
    EXPECT_THAT(sinogram, Pointwise(FloatNear(1e-4f), std::vector<float>{24, 30, 36, 12, 30, 48}));
    std::ranges::copy(std::array{1, 0, 0, 0, 0, 10}, sinogram.begin());
    projector.backproject(stack, volume);
    EXPECT_THAT(image, Pointwise(FloatNear(1e-4f), std::vector<float>{2, 0, 0, 2, 0, 0, 22, 20, 20}));
}

TEST_F(Api, ConvertsAnArrayAndAFile) {
    const std::filesystem::path first = "api-turned.mha", second = "api-turned.raw";
    const Grid grid = convert(volume, {.size = {3, 3, 1}, .voxelSize = {1, 2, 3}}, first, {{"turn", {0, 0, 90}}}, true);
    EXPECT_THAT(grid.voxelSize, ElementsAre(2, 1, 3));
    convert(first, second, {{"crop", "-9,9,0,9,-9,9"}}, true);
    std::ifstream(second).read(reinterpret_cast<char*>(sinogram.data()), 6 * sizeof(float));
    EXPECT_THAT(sinogram, ElementsAre(8, 5, 2, 9, 6, 3));
    EXPECT_THAT([&] { convert(first, second, {{"center", 1}}, true); }, refuses("a conversion doesn't take"));
    for (const auto& file : {first, second, std::filesystem::path("api-turned.vgi")}) remove(file);
}

TEST_F(Api, RefusesArraysThatDontFit) {
    EXPECT_THAT([&] { projector.project(stack, volume); }, refuses("expected the shape (1, 3, 3), not (2, 1, 3)"));
    EXPECT_THAT([&] { projector.project(volume, {nullptr, stack.shape}); }, refuses("null"));
    EXPECT_THAT([&] { projector.project(volume, {image.data() + 1, stack.shape}); }, refuses("overlaps"));
    EXPECT_THAT([&] { projector.project({image.data(), volume.shape, 0}, stack); }, refuses("is on cuda:0"));
    const Scan scan(stack, geometry.options());
    EXPECT_THAT([&] { scan.reconstruct({image.data(), {1, 2, 2}}); }, refuses("(1, 3, 3), not (1, 2, 2)"));
    EXPECT_THAT([&] { save("volume.mha", volume, {.size = {3, 3, 1}, .voxelSize = {1, 0, 1}}); },
                refuses("--voxel-size"));
}

TEST_F(Api, AnOptionBesideAGeometryAppliesOnce) {
    const Options turned{{"angle-unit", "rad"}, {"reverse-angles", "on"}};
    Options options{{"detector", {3, 1}}, {"angles", {0, -std::numbers::pi / 2}}, {"pixel-size", 2}};
    options.insert(turned.begin(), turned.end());
    const Scan scan(stack, Geometry(options).options());
    EXPECT_THAT(scan.with(turned).geometry().vectors(), Pointwise(DoubleNear(1e-12), geometry.vectors()));
}

TEST_F(Api, MeasuresAPlate) {
    const Grid grid{.size = {20, 20, 20}, .voxelSize = {0.5, 0.5, 0.5}};
    std::vector<float> plate(8000);
    std::fill_n(&plate[2400], 3200, 1.f);
    const Measures found = measure({plate.data(), grid.shape()}, grid, {}, {.thicknessMap = true});
    EXPECT_NEAR(found.materialVolume, 400, 2);
    EXPECT_NEAR(found.thickness.value().median, 4, 0.01);
    EXPECT_EQ(found.thicknessMap.at(4000), found.thickness->median);
    EXPECT_THAT([&] { measure({plate.data(), grid.shape()}, grid, {{"threshold", 2}}); }, refuses("--threshold"));
}

TEST_F(Api, NamesAMistypedOption) {
    EXPECT_THAT([&] { Scan(stack, {{"centre", 0}}).shape(); }, refuses("Did you mean 'center'?"));
    EXPECT_THAT([] { Scan(std::filesystem::path("absent.h5")).shape(); }, refuses("absent.h5"));
}

TEST_F(Api, WarningsGoToTheMonitorOrToStandardError) {
    const Options noPixel{{"detector", "3x1"}, {"views", 2}};
    std::vector<std::string> heard;
    testing::internal::CaptureStderr();
    const Geometry monitored(noPixel, {.warning = [&](const std::string& text) { heard.push_back(text); }});
    const Geometry unmonitored(noPixel);
    ASSERT_THAT(heard, ElementsAre(HasSubstr("--pixel-size")));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "tomodesk: warning: " + heard[0] + "\n");
}

}  // namespace
}  // namespace tomodesk::api
