#include <itkGDCMImageIO.h>
#include <itkGDCMSeriesFileNames.h>
#include <itkImageSeriesReader.h>

#include "engine/io/own_output.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/volume_draft.hpp"
#include "fixtures.hpp"

namespace tomodesk {
namespace {

using DicomSeries = FileTest;

TEST_F(DicomSeries, ItkReadsItsSpacingDirectionAndValues) {
    constexpr Shape size{7, 5, 12};
    Grid grid{size, {0.1, 0.0136092, 0.025}, {-3.25, 0.7, 11}};
    std::vector<float> values = pattern(size, -50);
    for (float& value : values) value /= 1000;
    for (const auto& axes : {grid.axes, {Vec3{0.6, 0.8, 0}, Vec3{0, 0, 1}, Vec3{0.8, -0.6, 0}}}) {
        grid.axes = axes;
        const fs::path series = folder / "part.dcm";
        writeVolume({.path = series, .overwrite = true, .unit = "1/mm"}, Array::borrow(values.data(), size), grid,
                    progress);
        EXPECT_TRUE(isOwnVolume(series));

        const auto names = itk::GDCMSeriesFileNames::New();
        names->SetDirectory(series);
        ASSERT_EQ(names->GetSeriesUIDs().size(), 1);
        const auto reader = itk::ImageSeriesReader<itk::Image<float, 3>>::New();
        reader->SetImageIO(itk::GDCMImageIO::New());
        reader->SetFileNames(names->GetInputFileNames());
        reader->Update();
        const auto& image = *reader->GetOutput();
        ASSERT_EQ(image.GetBufferedRegion().GetSize(), (itk::Size<3>{size.columns, size.rows, size.planes}));
        for (int axis = 0; axis < 3; ++axis) {
            EXPECT_NEAR(image.GetSpacing()[axis], grid.voxel[axis], 1e-7);
            EXPECT_NEAR(image.GetOrigin()[axis], grid.origin[axis], 1e-7);
            for (int part = 0; part < 3; ++part) EXPECT_NEAR(image.GetDirection()(part, axis), axes[axis][part], 1e-5);
        }
        for (Index k = 0; k < size.count(); ++k) ASSERT_NEAR(image.GetBufferPointer()[k], values[k], 0.051 / 65535);
    }
}

}  // namespace
}  // namespace tomodesk
