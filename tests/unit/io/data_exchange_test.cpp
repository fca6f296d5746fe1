#include <highfive/highfive.hpp>
#include <numbers>
#include <set>

#include "engine/io/stored_scan.hpp"
#include "engine/io/volume.hpp"
#include "fixtures.hpp"

namespace tomodesk {
namespace {

constexpr Shape stack{11, 6, 40};

class DataExchange : public FileTest {
protected:
    HighFive::File create(const char* name = "scan.H5") {
        return HighFive::File(folder / name, HighFive::File::Truncate);
    }
    StoredScan open() { return openScan(folder / "scan.H5", progress); }

    static HighFive::DataSet declare(HighFive::File& file, const std::string& name, Shape shape, bool packed) {
        HighFive::DataSetCreateProps layout;
        if (packed) {
            layout.add(HighFive::Chunking({2, 4, 4}));
            layout.add(HighFive::Deflate(1));
        }
        const HighFive::DataSpace space(shape.planes, shape.rows, shape.columns);
        return packed ? file.createDataSet<std::uint16_t>(name, space, layout) : file.createDataSet<float>(name, space);
    }
    static void add(HighFive::File& file, const std::string& name, Shape shape, bool packed = false) {
        const auto values = pattern(shape);
        if (packed)
            declare(file, name, shape, true).write_raw(std::vector<std::uint16_t>(values.begin(), values.end()).data());
        else
            declare(file, name, shape, false).write_raw(values.data());
    }
};

TEST_F(DataExchange, GivesFramesFlatsDarksAndGeometry) {
    for (const bool packed : {false, true}) {
        {
            auto file = create();
            add(file, "exchange/data", stack, packed);
            add(file, "exchange/data_white", {11, 6, 3}, packed);
            add(file, "exchange/data_dark", {11, 6, 2}, packed);
            file.createDataSet("exchange/theta", std::vector{0.0, std::numbers::pi / 2})
                .createAttribute("units", std::string(packed ? "Radians" : "deg"));
            file.createDataSet("measurement/instrument/detector/actual_pixel_size_x", 6.5f)
                .createAttribute("units", std::string("um"));
        }
        const StoredScan scan = open();
        expectValues(loadArray(scan.frames, progress), stack, pattern(stack));
        expectValues(scan.frames, stack, pattern(stack));
        expectValues(scan.flats, {11, 6, 3}, pattern({11, 6, 3}));
        expectValues(scan.darks, {11, 6, 2}, pattern({11, 6, 2}));
        EXPECT_DOUBLE_EQ(scan.geometry.angles.at(1), packed ? 90 : std::numbers::pi / 2);
        EXPECT_DOUBLE_EQ(scan.geometry.pixelHeight.value(), 0.0065);
    }
}

TEST_F(DataExchange, AllButTheFramesMayBeAbsent) {
    {
        auto file = create();
        add(file, "exchange/data", stack);
        declare(file, "exchange/data_dark", {11, 6, 0}, false);
    }
    const StoredScan scan = open();
    EXPECT_FALSE(scan.flats || scan.darks || scan.geometry.pixelWidth);
    EXPECT_TRUE(scan.geometry.angles.empty());
}

TEST_F(DataExchange, ExternalValuesAreAmongItsFiles) {
    const fs::path raw = put("frames.raw", bytesOf<float>(pattern(stack)));
    {
        auto file = create();
        file.createGroup("exchange");
        const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
        H5Pset_external(list, "frames.raw", 0, H5F_UNLIMITED);
        const HighFive::DataSpace space(stack.planes, stack.rows, stack.columns);
        H5Dclose(
            H5Dcreate2(file.getId(), "exchange/data", H5T_NATIVE_FLOAT, space.getId(), H5P_DEFAULT, list, H5P_DEFAULT));
        H5Pclose(list);
    }
    const StoredScan scan = open();
    EXPECT_EQ(std::set(scan.files.begin(), scan.files.end()), (std::set{raw, folder / "scan.H5"}));
}

TEST_F(DataExchange, FaultsAreRefusedOnOpening) {
    const auto expectRefused = [&](const std::function<void(HighFive::File&)>& fill,
                                   const std::vector<std::string>& words) {
        {
            auto file = create();
            fill(file);
        }
        expectRefusal([&] { throwFatalDoubts(open()); }, words);
    };
    expectRefused([](auto& file) { add(file, "other", stack), add(file, "more", stack); },
                  {"scan.H5", "other", "more"});
    expectRefused([](auto& file) { add(file, "exchange/data", stack), add(file, "exchange/data_white", {11, 5, 1}); },
                  {"data_white", "11 x 5", "11 x 6"});
    expectRefused([](auto& file) { declare(file, "exchange/data", {30000, 30000, 30000}, false); },
                  {"not written in full"});
    expectRefused(
        [](auto& file) {
            declare(file, "exchange/data", stack, true)
                .select({0, 0, 0}, {30, 6, 11})
                .write_raw(std::vector<std::uint16_t>(stack.count()).data());
        },
        {"not written in full"});
    expectRefused(
        [](auto& file) {
            declare(file, "exchange/data", stack, false).createAttribute("axes", std::string("x:theta:y"));
        },
        {"x:theta:y"});
    expectRefused(
        [](auto& file) {
            add(file, "exchange/data", stack);
            file.createDataSet("exchange/theta", std::vector{0.0, 1.0}).createAttribute("units", std::string("turns"));
        },
        {"theta", "turns"});
    expectRefused([](auto& file) { file.createExternalLink("exchange/data", "frames.h5", "data"); }, {"frames.h5"});
    {
        auto frames = create("frames.h5");
        add(frames, "data", stack);
    }
    expectValues(open().frames, stack, pattern(stack));
    cutOff(folder / "scan.H5", 100);
    expectRefusal([&] { open(); }, {"scan.H5"});
}

}  // namespace
}  // namespace tomodesk
