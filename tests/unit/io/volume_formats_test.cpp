#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>

#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "fixtures.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr Shape size{7, 5, 3};
const Grid upright{size, {0.1, 0.0136092, 2.5}, {-3.25, 0.7, 11}};
const Grid turned{size, upright.voxel, upright.origin, {Vec3{0.6, 0.8, 0}, Vec3{0, 0, 1}, Vec3{0.8, -0.6, 0}}};

void expectGrid(const Grid& grid, const Grid& right) {
    EXPECT_EQ(grid.size, right.size);
    EXPECT_LT(length(grid.origin - right.origin), 1e-5);
    for (int axis = 0; axis < 3; ++axis) {
        EXPECT_NEAR(grid.voxel[axis] / right.voxel[axis], 1, 1e-6);
        EXPECT_LT(length(grid.axes[axis] - right.axes[axis]), 1e-6);
    }
}

itk::ImageIOBase::Pointer itkFor(const fs::path& path) {
    itk::ImageIOBase::Pointer io = itk::NiftiImageIO::New().GetPointer();
    if (path.extension() == ".mha" || path.extension() == ".mhd") io = itk::MetaImageIO::New();
    if (path.extension() == ".nrrd" || path.extension() == ".nhdr") io = itk::NrrdImageIO::New();
    io->SetFileName(path);
    itk::ImageIORegion region(3);
    region.SetSize({size.columns, size.rows, size.planes});
    io->SetIORegion(region);
    return io;
}

class VolumeFormats : public FileTest {
protected:
    std::vector<float> values = pattern(size, -50);
    Array array = Array::borrow(values.data(), size);

    fs::path metaImage(const std::string& lines, const std::string& data) {
        return put("a.mha", "ObjectType = Image\n" + lines + "\nElementDataFile = LOCAL\n" + data);
    }
};

TEST_F(VolumeFormats, EveryOutputRoundTrips) {
    for (const char* name : {"v.mha", "V.MHA", "v.nrrd", "v.nii", "v.tif", "V.TIFF", "slices", "0.1mm/"}) {
        SCOPED_TRACE(name);
        writeVolume(folder / name, array, upright, false, progress);
        const Volume volume = openVolume(folder / name, progress);
        expectValues(volume.values, size, values);
        expectGrid(volume.grid, upright);
        EXPECT_TRUE(volume.voxelStated);
        const StoredScan scan = openScan(folder / name, progress);
        EXPECT_NEAR(scan.geometry.pixelWidth.value(), 0.1, 1e-8);
        EXPECT_NEAR(scan.geometry.pixelHeight.value(), 0.0136092, 1e-8);
    }
    EXPECT_TRUE(progress.warnings().empty());
}

TEST_F(VolumeFormats, PartsAndFileBackedArraysAreWritten) {
    writeVolume(folder / "whole.mha", array, upright, false, progress);
    for (const Array& whole : {array, openVolume(folder / "whole.mha", progress).values}) {
        for (const Array& part : {whole.rows({1, 4}), whole.everyNthPlane(0, 2), whole.planes({1, 2})}) {
            for (const char* name : {"v.nrrd", "v.tif", "slices"}) {
                writeVolume(folder / name, part, {part.shape()}, true, progress);
                // A stack of one view does not turn into a sinogram.
                expectValues(openScan(folder / name, progress).frames, part.shape(), part.values());
            }
        }
    }
}

TEST_F(VolumeFormats, ItkReadsWhatWeWrite) {
    for (const char* name : {"v.mha", "v.nrrd", "v.nii"}) {
        SCOPED_TRACE(name);
        writeVolume(folder / name, array, turned, false, progress);
        const auto io = itkFor(folder / name);
        io->ReadImageInformation();
        Grid grid{size};
        for (int axis = 0; axis < 3; ++axis) {
            const auto direction = io->GetDirection(axis);
            grid.voxel[axis] = io->GetSpacing(axis);
            grid.origin[axis] = io->GetOrigin(axis);
            grid.axes[axis] = {direction[0], direction[1], direction[2]};
        }
        expectGrid(grid, turned);
        std::vector<float> read(size.count());
        io->Read(read.data());
        EXPECT_EQ(read, values);
    }
    expectRefusal([&] { writeVolume(folder / "v.tif", array, turned, false, progress); }, {"v.tif", "turned"});
}

TEST_F(VolumeFormats, WeReadWhatItkWrites) {
    for (const char* name : {"v.mha", "v.mhd", "v.nrrd", "v.nhdr", "v.nii", "v.nii.gz"}) {
        for (const bool compressed : {false, true}) {
            SCOPED_TRACE(fmt::format("{} {}", name, compressed));
            const auto io = itkFor(folder / name);
            io->SetNumberOfDimensions(3);
            io->SetComponentType(itk::IOComponentEnum::SHORT);
            io->SetUseCompression(compressed);
            for (int axis = 0; axis < 3; ++axis) {
                io->SetDimensions(axis, io->GetIORegion().GetSize(axis));
                io->SetSpacing(axis, turned.voxel[axis]);
                io->SetOrigin(axis, turned.origin[axis]);
                io->SetDirection(axis, std::vector{turned.axes[axis].x, turned.axes[axis].y, turned.axes[axis].z});
            }
            io->Write(bytesOf<std::int16_t>(values).data());
            const Volume volume = openVolume(folder / name, progress);
            expectValues(volume.values, size, values);
            expectGrid(volume.grid, turned);
        }
    }
    EXPECT_TRUE(progress.warnings().empty());
}

TEST_F(VolumeFormats, SparseHeadersGiveACentredGrid) {
    const Volume meta =
        openVolume(metaImage("NDims = 3\r\nDimSize = 7 5 3\r\nElementByteOrderMSB = True\r\nElementType = MET_DOUBLE",
                             bytesOf<double>(values, true)),
                   progress);
    expectValues(meta.values, size, values);
    expectGrid(meta.grid, Grid::centred(size, {1, 1, 1}));
    EXPECT_FALSE(meta.voxelStated);

    const std::string nrrd = "NRRD0004\ntype: int\ndimension: 3\nsizes: 7 5 3\nendian: big\nencoding: raw\n";
    EXPECT_FALSE(openVolume(put("a.nrrd", nrrd + "\n" + bytesOf<int>(values, true)), progress).voxelStated);
    const Volume spaced = openVolume(
        put("a.nrrd", nrrd + "spacings: 100 200 300\nunits: \"um\" \"um\" \"um\"\n\n" + bytesOf<int>(values, true)),
        progress);
    expectValues(spaced.values, size, values);
    expectGrid(spaced.grid, Grid::centred(size, {0.1, 0.2, 0.3}));
}

TEST_F(VolumeFormats, ATwoDimensionalFileIsASinogramOfSquarePixels) {
    const StoredScan scan =
        openScan(metaImage("NDims = 2\nDimSize = 7 15\nElementSpacing = 0.2 12\nElementType = MET_FLOAT",
                           bytesOf<float>(values)),
                 progress);
    expectValues(scan.frames, {7, 1, 15}, values);
    EXPECT_EQ(scan.geometry.pixelHeight, 0.2);
}

TEST_F(VolumeFormats, NiftiScalingIsApplied) {
    writeVolume(folder / "v.nii", array, upright, false, progress);
    constexpr int slopeAndIntercept = 112;
    const fs::path path =
        put("v.nii", contentOf(folder / "v.nii").replace(slopeAndIntercept, 8, bytesOf<float>({2, 5})));
    for (float& value : values) value = 2 * value + 5;
    expectValues(openVolume(path, progress).values, size, values);
}

TEST_F(VolumeFormats, FaultyHeadersAreRefused) {
    for (const auto& [lines, word] : std::vector<std::pair<std::string, std::string>>{
             {"NDims = 3\nDimSize = 900000 900000 900000", "900000"},
             {"NDims = 3\nDimSize = 30000 30000 30000", "cut off"},
             {"NDims = 3\nDimSize = 30000 30000 30000\nCompressedData = True", "cut off"},
             {"NDims = 3\nDimSize = 7 -5 3", "-5"},
             {"NDims = 50000\nDimSize = 7 5 3", "50000"},
             {"NDims = 4\nDimSize = 7 5 1 3", "2D and 3D"},
             {"NDims = 3", "DimSize"},
             {"NDims = 3\nDimSize = 7 5 1\nElementNumberOfChannels = 3", "one number"},
             {"NDims = 3\nDimSize = 7 5 3\nElementSpacing = 0,1 0,1 0,1", "decimal point"},
             {"NDims = 3\nDimSize = 7 5 3\nElementSpacing = 1 0 1", "voxel size"},
             {"NDims = 3\nDimSize = 7 5 3\nTransformMatrix = 1 0 0 1 1 0 0 0 1", "right angles"}})
        expectRefusal(
            [&] { openVolume(metaImage(lines + "\nElementType = MET_FLOAT", bytesOf<float>(values)), progress); },
            {"a.mha", word});
}

TEST_F(VolumeFormats, UnusedDataGetAWarning) {
    openVolume(metaImage("NDims = 3\nDimSize = 7 5 3\nElementType = MET_SHORT", bytesOf<float>(values)), progress);
    EXPECT_NE(progress.warnings().at(0).find("210 bytes more"), std::string::npos);
}

TEST_F(VolumeFormats, ALongCompressedFileIsReadInAnyOrder) {
    const Shape shape{301, 77, 40};
    const std::vector<float> many = pattern(shape);
    const std::string header =
                          "NRRD0004\ntype: float\ndimension: 3\nsizes: 301 77 40\nendian: little\nencoding: gzip\n\n",
                      data = bytesOf<float>(many);
    std::string content = header + gzipped(data.substr(0, 1234567)) + gzipped(data.substr(1234567));
    expectValues(openVolume(put("a.nrrd", content), progress).values, shape, many);
    content[content.size() - 6] ^= 1;
    expectRefusal([&] { openVolume(put("a.nrrd", content), progress); }, {"a.nrrd", "damaged"});
}

}  // namespace
}  // namespace tomodesk
