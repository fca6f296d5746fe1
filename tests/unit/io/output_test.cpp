#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "engine/io/atomic_file.hpp"
#include "engine/io/bytes/output_place.hpp"
#include "engine/io/keys.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/volume_draft.hpp"
#include "fixtures.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Names = std::vector<std::string>;

constexpr Shape size{40, 30, 6};
const Names outputs{"slices", "v.mha", "v.nii", "v.nrrd", "v.tif"};

/// Makes writes fail past a length, as they do on a full disk.
class SmallDisk {
public:
    explicit SmallDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &original_);
        const rlimit small{bytes, original_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
    }
    ~SmallDisk() { setrlimit(RLIMIT_FSIZE, &original_), std::signal(SIGXFSZ, handler_); }

private:
    void (*handler_)(int);
    rlimit original_{};
};

class Output : public FileTest {
protected:
    void write(const std::string& name, Shape shape, bool overwrite, Progress& reporter) {
        auto values = pattern(shape);
        writeVolume(folder / name, Array::borrow(values.data(), shape), {shape}, overwrite, reporter);
    }
    /// Tries `attempt` on an earlier result in each format, which must come through whole and alone.
    void expectEarlierResultsKept(const std::function<void(const std::string&)>& attempt) {
        const Shape earlier{3, 2, 9};
        for (const std::string& name : outputs) {
            write(name, earlier, false, progress);
            attempt(name);
            expectValues(openVolume(folder / name, progress).values, earlier, pattern(earlier));
        }
        EXPECT_EQ(listing(), outputs);
    }
};

TEST_F(Output, LargeOnesInMemoryAreWhole) {
    if (access("/dev/shm", W_OK) != 0 || std::filesystem::space("/dev/shm").available < 1 << 28)
        GTEST_SKIP() << "there is no room in /dev/shm";
    const Shape large{1031, 617, 15};
    for (const char* extension : {"mha", "tif", "h5"}) {
        const std::string name = fmt::format("/dev/shm/{}.{}", folder.filename().native(), extension);
        write(name, large, false, progress);
        EXPECT_TRUE(openVolume(name, progress).values.values() == pattern(large)) << name;
        std::filesystem::remove(name);
    }
}

TEST_F(Output, AnExistingOneNeedsOverwrite) {
    expectEarlierResultsKept([&](const std::string& name) {
        expectRefusal([&] { checkVolumeOutput(folder / name, size, false); }, {name, format_as(keys::overwrite)});
        expectRefusal([&] { write(name, size, false, progress); }, {name, format_as(keys::overwrite)});
    });
    for (const std::string& name : outputs) {
        write(name, size, true, progress);
        expectValues(openVolume(folder / name, progress).values, size, pattern(size));
    }
    EXPECT_EQ(listing(), outputs);
}

TEST_F(Output, AFullDiskLosesNothing) {
    expectEarlierResultsKept([&](const std::string& name) {
        expectRefusal(
            [&] {
                const SmallDisk disk(3000);
                write(name, size, true, progress);
            },
            {name, "File too large"});
    });
}

TEST_F(Output, AStopLosesNothing) {
    expectEarlierResultsKept([&](const std::string& name) {
        Progress stopping({.advanced = [&](const std::string&, double) { stopping.requestStop(); }});
        EXPECT_THROW(write(name, size, true, stopping), Stopped);
    });
    Progress stopped;
    stopped.requestStop();
    EXPECT_THROW(loadArray(openVolume(folder / "v.mha", progress).values, stopped), Stopped);
}

TEST_F(Output, OverwriteNeverDeletesOtherFiles) {
    write("slices", size, false, progress);
    for (const char* name : {"notes.txt", "slice_final.tif", "slice_1.tif", ".hidden"}) {
        const fs::path own = put(fs::path("slices") / name, "mine");
        expectRefusal([&] { write("slices", size, true, progress); }, {name});
        EXPECT_EQ(contentOf(own), "mine");
        fs::remove(own);
    }
    fs::create_directories(folder / "v.mha");
    expectRefusal([&] { write("v.mha", size, true, progress); }, {"v.mha", "folder"});
    expectRefusal([&] { write(put("plain", "mine").filename(), size, true, progress); }, {"plain", "it is a file"});
}

TEST_F(Output, AnEmptyFolderIsFilled) {
    fs::create_directory(folder / "empty");
    write("empty", {2, 2, 2}, false, progress);
    EXPECT_EQ(listing("empty"), (Names{"slice_0000.tif", "slice_0001.tif"}));
}

TEST_F(Output, TheCheckForeseesFailuresAndLeavesNothing) {
    for (const std::string& name : outputs) {
        checkVolumeOutput(folder / name, size, false);
        for (const Index side : {Index{900000}, Index{1} << 62})
            expectRefusal([&] { checkVolumeOutput(folder / name, {side, side, side}, false); }, {name, "size", "free"});
        expectRefusal([&] { checkVolumeOutput(folder / "absent" / name, size, false); }, {"no folder", "absent"});
    }
    expectRefusal([&] { checkVolumeOutput(folder / "v.bin", size, false); }, {"v.bin", ".mha"});
    expectRefusal([&] { checkVolumeOutput(folder / "v.nii", {2, 2, 40000}, false); }, {"v.nii", "32767"});
    EXPECT_EQ(listing(), Names{});
}

TEST_F(Output, AnAtomicFileAppearsOnCommit) {
    AtomicFile file(folder / "job.json", false);
    file.append("one ");
    file.append("two");
    EXPECT_FALSE(exists(folder / "job.json"));
    file.commit();
    EXPECT_EQ(contentOf(folder / "job.json"), "one two");
}

TEST_F(Output, WhatAKilledRunLeftGoesWithTheNextOutput) {
    const auto hidden = [&] { return temporaryNameBeside(folder / "any").filename(); };
    const fs::path slices = hidden(), foreign = ".tomodesk-elsewhere.part";
    create_directory(folder / slices);
    put(hidden(), "half");
    put(slices / "slice_0000.tif", "whole");
    put(slices / hidden(), "half");
    put(foreign, "in use on another machine");
    AtomicFile live(folder / "live", false);
    live.append("in use");
    write("v.mha", size, false, progress);
    live.commit();
    EXPECT_EQ(listing(), (Names{foreign, "live", "v.mha"}));

    last_write_time(folder / foreign, fs::file_time_type::clock::now() - std::chrono::hours(25));
    Progress meanwhile({.advanced = [&](const std::string&, double) { checkOutputFile(folder / "other", 0, false); }});
    write("slices", size, false, meanwhile);
    expectValues(openVolume(folder / "slices", progress).values, size, pattern(size));
    EXPECT_EQ(listing(), (Names{"live", "slices", "v.mha"}));
}

TEST_F(Output, ANameTakenMeanwhileIsNotReplaced) {
    AtomicFile file(folder / "job.json", false);
    put("job.json", "theirs");
    expectRefusal([&] { file.commit(); }, {"job.json"});
    EXPECT_EQ(contentOf(folder / "job.json"), "theirs");
}

TEST_F(Output, ReplacingKeepsLinksAndPermissions) {
    const auto privately = fs::perms::owner_read | fs::perms::owner_write;
    permissions(put("real", "old"), privately);
    create_symlink(folder / "real", folder / "link");
    writeFile(folder / "link", "new", true);
    EXPECT_EQ(contentOf(folder / "real"), "new");
    EXPECT_EQ(status(folder / "real").permissions(), privately);
}

TEST_F(Output, FloatsThatWaitInMemoryReachTheDraftWhenTheyAreFlushed) {
    const VolumeOutput output{.path = folder / "v.mha", .type = OutputType::uint16};
    std::vector<float> values = pattern(size);
    const Array all = Array::borrow(values.data(), size);
    {
        VolumeDraft draft = VolumeDraft::create(output, {size}, folder);
        draft.waitIn(Array::allocate(size));
        copyValues(all, draft.values());
        draft.flush(1);
        draft.flush(4);
    }
    VolumeDraft resumed = VolumeDraft::reopen(output, {size}, folder);
    EXPECT_EQ(resumed.values().planes({0, 4}).values(), all.planes({0, 4}).values());
    copyValues(all.planes({4, 6}), resumed.values().planes({4, 6}));
    resumed.publish(progress);
    const std::vector<float> stored = openVolume(output.path, progress).values.values();
    const auto [least, most] = std::ranges::minmax(values);
    for (std::size_t k = 0; k < values.size(); ++k) ASSERT_NEAR(stored[k], values[k], (most - least) / 65535);
}

TEST_F(Output, TheWindowSpansTheFiniteValuesThatWereWrittenLast) {
    std::vector<float> values = pattern(size);
    const auto [least, most] = std::ranges::minmax(values);
    values[100] = NAN;
    values[2000] = INFINITY;
    const std::vector<float> overwritten(size.columns, 10 * most);
    for (const bool rewrites : {false, true}) {
        const VolumeOutput output{.path = folder / "v.mha", .overwrite = true, .type = OutputType::uint8};
        VolumeDraft draft = VolumeDraft::create(output, {size});
        if (rewrites) draft.values().planes({2, 3}).rows({5, 6}).write(overwritten.data());
        draft.values().write(values.data());
        draft.publish(progress);
        const ValueWindow window = draft.window().value_or(ValueWindow());
        EXPECT_EQ(window.low, least);
        EXPECT_EQ(window.high, most);
    }
}

}  // namespace
}  // namespace tomodesk
