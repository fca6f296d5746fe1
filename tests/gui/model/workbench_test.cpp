#include "gui/model/workbench.hpp"

#include <random>

#include "../sandbox.hpp"
#include "engine/io/atomic_file.hpp"
#include "event_loop.hpp"
#include "gui/model/display/sampling.hpp"

namespace tomodesk::gui {
namespace {

class WorkbenchTest : public WithEventLoop {
protected:
    void SetUp() override {
        workbench.open(sandbox.scan("scan.json"));
        settle();
    }

    void settle() {
        waitFor([this] { return !workbench.busy(); });
    }

    Sandbox sandbox;
    Workbench workbench;
};

TEST_F(WorkbenchTest, AxisAndGridAreDrawnWhereTheGeometryPutsThem) {
    workbench.document().setText(keys::center, "20");
    workbench.document().setText(keys::tilt, "10");
    for (const char* beam : {"cone", "fan", "parallel"}) {
        workbench.document().setText(keys::beam, beam);
        workbench.document().setText(keys::tilt, beam == std::string("fan") ? "0" : "10");
        settle();
        const QLineF axis = workbench.scan()->axisOnDetector(7).value();
        EXPECT_NEAR(axis.center().x(), 20, 1e-6) << beam;
        EXPECT_NEAR(axis.angle(), 270 - workbench.scan()->resolved.number(keys::tilt), 1e-6) << beam;
    }
    workbench.document().setText(keys::tilt, "");
    workbench.document().setText(keys::size, "10x10x10");
    settle();
    for (const QLineF& edge : workbench.scan()->gridOnDetector(0)) {
        EXPECT_NEAR(std::abs(edge.x1() - 20), 5, 1e-6);
        EXPECT_NEAR(std::abs(edge.y2() - 19.5), 5, 1e-6);
    }
}

TEST_F(WorkbenchTest, RunStartsWithTheLatestEdit) {
    for (const char* size : {"9x9x9", "8x8x8", "7x6x5"}) workbench.document().setText(keys::size, size);
    workbench.reconstruct();
    settle();
    EXPECT_EQ(workbench.panes().shownResult()->volume.grid.size, (Shape{7, 6, 5}));
}

TEST_F(WorkbenchTest, FailedRunKeepsEarlierResultsAndTheQueueGoesOn) {
    workbench.reconstruct();
    settle();
    const ResultPointer first = workbench.panes().shownResult();
    workbench.document().setText(keys::size, "100000x100000x100000");
    settle();
    workbench.runs().enqueue(workbench.scan());
    workbench.runs().enqueue(first->scan);
    settle();
    EXPECT_TRUE(workbench.messages().alert().contains("“Size”"));
    ASSERT_EQ(workbench.runs().results().size(), 2);
    EXPECT_EQ(workbench.runs().results()[0], first);
    EXPECT_EQ(workbench.runs().results()[1]->volume.values.values(), first->volume.values.values());
}

TEST_F(WorkbenchTest, NoExportReplacesWhatIsRead) {
    workbench.reconstruct();
    settle();
    const std::filesystem::path frames = workbench.scan()->job.scan(), link = sandbox.path("link.json");
    std::filesystem::create_symlink(frames, link);
    const InputStamps before({frames});
    for (const auto& write : std::vector<std::function<void()>>{
             [&] { workbench.files().exportVolume(workbench.panes().shownResult(), frames, {}); },
             [&] { workbench.reconstruct(frames); }, [&] { workbench.files().saveJob(link); },
             [&] { workbench.files().exportFile(link, [&](Progress&) { writeFile(link, "picture", true); }); }}) {
        workbench.messages().dismissAlert();
        write();
        settle();
        EXPECT_TRUE(workbench.messages().alert().contains("is an input"));
    }
    EXPECT_EQ(before.changed(), nullptr);
}

TEST_F(WorkbenchTest, AnExportedVolumeOpensAsOne) {
    workbench.reconstruct();
    settle();
    const ResultPointer made = workbench.panes().shownResult();
    workbench.files().exportVolume(made, sandbox.path("volume.tif"), Job().setText(keys::outputType, "uint16"));
    settle();
    EXPECT_TRUE(workbench.messages().all().last().text.contains("clips no voxel"));
    workbench.open(sandbox.path("volume.tif"));
    settle();
    EXPECT_EQ(workbench.panes().shownResult()->scan, nullptr);
    EXPECT_NEAR(std::ranges::max(workbench.panes().shownResult()->volume.values.values()),
                std::ranges::max(made->volume.values.values()), 1e-6);
}

TEST_F(WorkbenchTest, ARunTakesFramesThatWereReplaced) {
    Progress progress;
    const auto frames = [&](const std::filesystem::path& job, const char* folder) {
        const Volume stack = tomodesk::openVolume(loadJob(job).scan(), progress);
        writeVolume({sandbox.path(folder)}, stack.values, stack.grid, progress);
        return loadJob(job);
    };
    Job job = frames(sandbox.path("scan.json"), "frames");
    frames(sandbox.scan("other.json", "beads"), "others");
    job.setScan(sandbox.path("frames"));
    workbench.open(job.setText(keys::estimate, "off"));
    settle();
    workbench.reconstruct();
    settle();
    const ResultPointer first = workbench.panes().shownResult();
    std::filesystem::rename(sandbox.path("others/slice_0003.tif"), sandbox.path("frames/slice_0003.tif"));
    workbench.runs().enqueue(first->scan);
    settle();
    EXPECT_TRUE(workbench.messages().alert().contains("slice_0003.tif"));
    workbench.reconstruct();
    settle();
    const std::vector<float> shown = workbench.panes().shownResult()->volume.values.values(),
                             right = Runner().reconstruct(job, progress).volume.values();
    EXPECT_NE(shown, first->volume.values.values());
    for (size_t at = 0; at < right.size(); ++at) ASSERT_NEAR(shown.at(at), right[at], 1e-5);
}

/// Whatever the order of edits, runs and answers from the workers, the panes end up showing the job as it is.
TEST_F(WorkbenchTest, PanesCatchUpAfterAStormOfActions) {
    const std::filesystem::path other = sandbox.scan("other.json", "beads");
    std::mt19937 random(7);
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    const std::vector<std::function<void()>> actions{
        [&] { workbench.document().setNumber(keys::center, 20 + below(8)); },
        [&] { workbench.document().setText(keys::algorithm, below(2) ? "cgls" : "fbp"); },
        [&] { workbench.document().setNumber(keys::sourceAxis, below(4) ? 100 : 900); },
        [&] { workbench.document().history().undo(); },
        [&] { workbench.panes().showPage(static_cast<Page>(below(8))); },
        [&] { workbench.panes().setView(&ViewSettings::arrangement, static_cast<Arrangement>(below(4))); },
        [&] { workbench.panes().setView(&ViewSettings::sweep, Sweep{23}); },
        [&] { workbench.panes().moveTo(static_cast<Pane>(below(15)), below(40)); },
        [&] { workbench.reconstruct(); },
        [&] { workbench.runs().stop(); },
        [&] { workbench.goOn(); },
        [&] { workbench.runs().discard(workbench.panes().view().shown); },
        [&] { workbench.open(below(2) ? other : sandbox.path("scan.json")); }};
    for (int round = 0; round < 6; ++round) {
        for (int each = 0; each < 60; ++each) {
            actions[below(static_cast<int>(actions.size()))]();
            QThread::msleep(below(3));
            QCoreApplication::processEvents();
        }
        settle();
        workbench.document().setNumber(keys::sourceAxis, 100 + round + 1);
        workbench.panes().showPage(Page::align);
        settle();
        Progress progress;
        const Grid plane = orthogonalPlane(workbench.scan()->resolved.grid, 1, workbench.panes().crosshair());
        const std::vector<float>
            wanted = Previewer().preview(workbench.document().job(), {&plane, 1}, Detail::full, progress)[0].values(),
            shown = workbench.panes().image(Pane::xz)->values.values();
        ASSERT_EQ(shown.size(), wanted.size());
        for (size_t at = 0; at < shown.size(); ++at) ASSERT_NEAR(shown[at], wanted[at], 1e-5);
    }
}

}  // namespace
}  // namespace tomodesk::gui
