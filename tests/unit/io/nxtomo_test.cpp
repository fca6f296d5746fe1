#include <highfive/highfive.hpp>
#include <numbers>
#include <set>

#include "engine/io/stored_scan.hpp"
#include "fixtures.hpp"

namespace tomodesk {
namespace {

constexpr Shape stored{5, 4, 8};
constexpr const char* data = "run/tomo/beamline/camera/data";

/// No group has its usual name, and the entry is inside another.
class NxTomo : public FileTest {
protected:
    HighFive::File create(const char* name) { return HighFive::File(folder / name, HighFive::File::Truncate); }

    /// All but the frames.
    HighFive::File describe() {
        auto file = create("scan.NXS");
        for (const auto& [name, kind] : {std::pair{"run", "NXentry"},
                                         {"run/tomo", "NXsubentry"},
                                         {"run/tomo/beamline", "NXinstrument"},
                                         {"run/tomo/beamline/camera", "NXdetector"},
                                         {"run/tomo/rock", "NXsample"}})
            file.createGroup(name).createAttribute("NX_class", std::string(kind));
        file.createExternalLink("run/log", "gone.h5", "log");
        file.createDataSet("run/tomo/definition", std::string("NXtomo"));
        file.createDataSet("run/tomo/beamline/camera/image_key", keys);
        file.createDataSet("run/tomo/beamline/camera/image_key_control", std::vector{2, 1, 0, 3, 0, 0, 1, -1});
        file.createDataSet("run/tomo/beamline/camera/x_pixel_size", 6.5e-6).createAttribute("units", std::string("m"));
        file.createDataSet("run/tomo/rock/rotation_angle", angles).createAttribute("units", angleUnit);
        return file;
    }
    /// Every pixel holds the number of its frame.
    void writeFrames(const char* name, Range frames, const char* dataset = "frames") {
        std::vector<float> values;
        for (Index frame = frames.begin; frame < frames.end; ++frame) values.insert(values.end(), 20, frame);
        create(name).createDataSet<float>(dataset, HighFive::DataSpace(frames.size(), 4, 5)).write_raw(values.data());
    }
    /// Four frames from each of `sources`.
    void writeVirtual(const std::vector<const char*>& sources) {
        const auto file = describe();
        const HighFive::DataSpace whole(stored.planes, 4, 5), part(4, 4, 5);
        const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
        std::array<hsize_t, 3> first{}, count{4, 4, 5};
        for (const char* source : sources) {
            H5Sselect_hyperslab(whole.getId(), H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr);
            H5Pset_virtual(list, whole.getId(), source, "frames", part.getId());
            first[0] += 4;
        }
        H5Dclose(H5Dcreate2(file.getId(), data, H5T_NATIVE_FLOAT, whole.getId(), H5P_DEFAULT, list, H5P_DEFAULT));
        H5Pclose(list);
    }
    StoredScan open() { return openScan(folder / "scan.NXS", progress); }
    void expectRefused(const std::vector<std::string>& words) {
        expectRefusal([&] { throwFatalDoubts(open()); }, words);
    }
    static void expectFrames(const Array& array, const std::vector<float>& numbers) {
        std::vector<float> values;
        for (const float number : numbers) values.insert(values.end(), 20, number);
        expectValues(array, {5, 4, std::ssize(numbers)}, values);
    }

    std::vector<int> keys{2, 1, 0, 3, 0, 0, 1, 0};
    std::vector<double> angles{0, 0, 0.5, NAN, 1, std::numbers::pi, 0, 0};
    std::string angleUnit = "rad";
};

TEST_F(NxTomo, ASourceThatIsWrittenAnewIsReadAnew) {
    writeFrames("a.h5", {0, 4});
    writeFrames("b.h5", {4, 8});
    writeVirtual({"a.h5", "b.h5"});
    const StoredScan first = open(), second = open();
    expectFrames(first.frames, {2, 4, 5});
    // In place, as another program would: this one can't truncate a file that HDF5 holds.
    writeFrames("new.h5", {14, 18});
    std::filesystem::copy_file(folder / "new.h5", folder / "b.h5", std::filesystem::copy_options::overwrite_existing);
    last_write_time(folder / "b.h5", last_write_time(folder / "b.h5") + std::chrono::seconds(1));
    expectFrames(open().frames, {2, 14, 15});
    expectRefusal([&] { first.frames.values(); }, {"has changed"});
}

TEST_F(NxTomo, KeysSortTheFramesAndUnitsAreHonoured) {
    writeFrames("frames.h5", {0, 8});
    describe().createExternalLink(data, "frames.h5", "frames");
    const StoredScan scan = openScan(folder, progress);
    expectFrames(scan.frames, {2, 4, 5});
    expectFrames(scan.flats, {1, 6});
    expectFrames(scan.darks, {0});
    ASSERT_EQ(scan.geometry.angles.size(), 3U);
    EXPECT_DOUBLE_EQ(scan.geometry.angles[2], -180);
    EXPECT_DOUBLE_EQ(scan.geometry.pixelHeight.value(), 0.0065);
    EXPECT_TRUE(progress.warnings().empty() && scan.geometry.doubts.empty());
}

TEST_F(NxTomo, EveryFileOnTheWayIsReported) {
    writeFrames("a.h5", {0, 4});
    writeFrames("c.h5", {4, 8});
    writeFrames("unused.h5", {0, 4});
    create("b.h5").createExternalLink("frames", "c.h5", "frames");
    create("hop.h5").createExternalLink("time", "times.h5", "time");
    create("times.h5").createDataSet("time", std::vector<double>{1, 2, 4, 9, 4, 5, 3, 9});
    writeVirtual({"a.h5", "b.h5"});
    HighFive::File(folder / "scan.NXS", HighFive::File::ReadWrite)
        .createExternalLink("run/tomo/beamline/camera/count_time", "hop.h5", "time");
    const StoredScan scan = open();
    std::set<fs::path> names;
    for (const fs::path& file : scan.files) names.insert(relative(file, folder));
    EXPECT_EQ(names, (std::set<fs::path>{"a.h5", "b.h5", "c.h5", "hop.h5", "scan.NXS", "times.h5"}));
    expectFrames(scan.frames, {2, 4, 5});
    EXPECT_EQ(scan.viewDoses, (std::vector<double>{4, 4, 5}));
    EXPECT_EQ(scan.flatDoses, (std::vector<double>{2, 3}));
}

TEST_F(NxTomo, AMovingSampleIsWarnedOf) {
    writeFrames("frames.h5", {0, 8});
    for (const double last : {0.0, 1.0}) {
        {
            auto file = describe();
            file.createExternalLink(data, "frames.h5", "frames");
            file.createDataSet("run/tomo/rock/z_translation", std::vector<double>{0, 9, 0, 0, 0, last, 9, 0});
        }
        open();
        EXPECT_EQ(progress.warnings().size(), last);
    }
}

TEST_F(NxTomo, AMissingLinkedFileIsNamed) {
    describe().createExternalLink(data, "frames.h5", "frames");
    expectRefused({"frames.h5"});
    {
        auto file = describe();
        file.createExternalLink("outside", "frames.h5", "/");
        file.createSoftLink(data, "/outside/frames");
    }
    expectRefused({"frames.h5"});
}

TEST_F(NxTomo, EverySourceOfAVirtualDatasetIsChecked) {
    writeFrames("a.h5", {0, 4});
    writeVirtual({"a.h5", "b.h5"});
    expectRefused({"b.h5", "missing"});
    writeFrames("b.h5", {4, 8}, "other");
    expectRefused({"frames in", "b.h5", "missing"});
    writeFrames("b.h5", {4, 7});
    expectRefused({"b.h5", "cut short"});
    writeFrames("b.h5", {4, 8});
    expectFrames(open().frames, {2, 4, 5});
    cutOff(folder / "b.h5", 100);
    expectRefused({"b.h5"});
    writeVirtual({"a.h5"});
    expectRefused({"80 of its 160"});
}

TEST_F(NxTomo, CountsAndUnitsThatDisagreeAreRefused) {
    writeFrames("frames.h5", {0, 8});
    const auto expectRefusedNow = [&](const std::vector<std::string>& words) {
        describe().createExternalLink(data, "frames.h5", "frames");
        expectRefused(words);
    };
    angles.pop_back();
    expectRefusedNow({"rotation_angle", "7 angles", "8 frames"});
    angleUnit = "turns";
    expectRefusedNow({"rotation_angle", "turns"});
    keys.back() = 7;
    expectRefusedNow({"image_key", "holds 7"});
    keys.pop_back();
    expectRefusedNow({"image_key", "7 keys", "8 frames"});
}

}  // namespace
}  // namespace tomodesk
