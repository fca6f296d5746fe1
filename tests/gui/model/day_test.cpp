#include <QtMath>
#include <random>

#include "../sandbox.hpp"
#include "event_loop.hpp"
#include "gui/model/workbench.hpp"

namespace tomodesk::gui {
namespace {

Image sliceOf(const std::function<double(QPointF)>& valueAt) {
    const Grid grid = Grid::centred({64, 64, 1}, {0.5, 0.5, 0.5});
    const Array values = Array::allocate(grid.size);
    for (int at = 0; at < 64 * 64; ++at)
        values.block().data[at] = valueAt(QPointF(at % 64 - 31.5, std::floor(at / 64.0) - 31.5) / 2);
    return Image::slice(grid, values);
}

TEST(Measurement, SnappedPointsGiveADiscsDiameterToATenthOfAPixel) {
    std::mt19937 random(3);
    std::uniform_real_distribution<double> unit;
    for (int round = 0; round < 50; ++round) {
        const QPointF center(4 * unit(random) - 2, 4 * unit(random) - 2);
        const double radius = 3 + 8 * unit(random), first = 360 * unit(random);
        const Image disc =
            sliceOf([&](QPointF at) { return std::erfc((QLineF(center, at).length() - radius) / 0.7) / 2; });
        Measurement circle = Measurement::on(disc, Pane::xy, 1, Measurement::Kind::circle);
        for (const double angle : {first, first + 100, first + 220})
            circle.points << nearestCrossing(disc, 0.5,
                                             center + QLineF::fromPolar(radius + unit(random) - 0.5, angle).p2(), 1)
                                 .value();
        EXPECT_NEAR(circle.value().value(), 2 * radius, 0.05);
        EXPECT_LT(QLineF(circle.middle(), center).length(), 0.05);
        EXPECT_FALSE(nearestCrossing(disc, 0.5, center, 2));
        EXPECT_FALSE(nearestCrossing(disc, 0.5, {100, 100}, 2));
    }
    EXPECT_FALSE((Measurement{.kind = Measurement::Kind::circle, .points = {{0, 0}, {1, 1}, {2, 2}}}.value()));
}

TEST(Contrast, SuitsTheMainMaterialBesideMetal) {
    const auto sample = [](double metal) {
        return sliceOf([metal](QPointF at) {
            return QLineF({3, 0}, at).length() < 2 ? metal : QLineF({}, at).length() < 12 ? 0.02 : 0;
        });
    };
    EXPECT_NEAR(sample(0.6).histogram.bulk.high, 0.04, 1e-6);
    EXPECT_NEAR(sample(0.05).histogram.bulk.high, 0.05, 1e-6);
}

class DayTest : public WithEventLoop {
protected:
    void settle() {
        waitFor([this] { return !workbench.busy(); });
    }

    Sandbox sandbox;
    Workbench workbench;
};

TEST_F(DayTest, TheFieldOfViewIsWhatEveryViewSees) {
    const ResolvedJob job = Opener().open(loadJob(sandbox.scan("scan.json"))).resolved;
    const Array ones = Array::allocate(job.grid.size);
    std::fill_n(ones.block().data, job.grid.size.count(), 1);
    FieldOfView::of(job.geometry)->hideOutside(job.grid, ones, 0);
    // 48 by 40 pixels of 0.5 mm at the axis, which is 100 mm from the source.
    const double radius = 100 * std::sin(std::atan(0.12));
    for (Index z = 0; z < 40; ++z)
        for (Index x = 0; x < 48; ++x) {
            const Vec3 at = job.grid.position(Vector3<Index>{x, 7, z}.as<double>());
            const double away = std::hypot(at.x, at.y),
                         inside = std::min(radius - away, 10 * (1 - away / 100) - std::abs(at.z));
            if (std::abs(inside) < 0.3) continue;
            ASSERT_EQ(ones.block().row(z, 7)[x], inside > 0 ? 1 : 0) << x << ' ' << z;
        }
}

TEST_F(DayTest, APresetLeavesWhatBelongsToOneScan) {
    const Job job = Job(loadJob(sandbox.scan("a.json")))
                        .setText(keys::center, "22")
                        .setText(keys::skipViews, "3")
                        .setText(keys::pixelSize, "7");
    workbench.open(job);
    settle();
    for (const char* name : {"../escape", "Lab 2"}) workbench.presets().save(name);
    settle();
    EXPECT_EQ(workbench.presets().names(), QStringList{"Lab 2"});
    EXPECT_FALSE(std::filesystem::exists(pathFrom(presetFolder() + "/../escape.json")));
    EXPECT_TRUE(loadJob(pathFrom(presetFolder() + "/Lab 2.json")).scan().empty());

    const std::filesystem::path next = loadJob(sandbox.scan("b.json")).scan();
    workbench.open(next);
    settle();
    const Job& taken = workbench.document().job();
    EXPECT_EQ(taken.get(keys::sourceAxis), 100);
    EXPECT_FALSE(taken.has(keys::center) || taken.has(keys::skipViews) || workbench.document().modified());
    EXPECT_EQ(workbench.scan()->resolved.origin(keys::pixelSize), Origin::file);

    workbench.presets().choose({});
    settle();
    workbench.open(next);
    settle();
    EXPECT_EQ(workbench.document().job(), Job(next));
}

TEST_F(DayTest, MessagesStayWithTheirScanAndGoOnceResolved) {
    const auto listed = [this](const char* word) {
        return std::ranges::any_of(workbench.messages().about({}),
                                   [&](const Message& each) { return each.text.contains(word); });
    };
    workbench.open(sandbox.scan("first.json"));
    settle();
    for (const char* file : {"absent/job.json", "job.json"}) {
        workbench.files().saveJob(sandbox.path(file));
        settle();
        EXPECT_EQ(listed("Could not save"), file[0] == 'a');
    }
    EXPECT_TRUE(listed("first-projections"));
    workbench.open(sandbox.scan("second.json"));
    settle();
    EXPECT_TRUE(!listed("first-projections") && listed("second-projections"));
}

}  // namespace
}  // namespace tomodesk::gui
