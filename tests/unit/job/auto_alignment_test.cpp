#include "pipelines.hpp"

namespace tomodesk {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class AutoCenter : public Pipelines {
protected:
    AutoCenter() {
        scan({64, 32, 72});
        automatic = with(job, {{"center", "Auto"}});
    }
    Setting centerAfterPreview(const Job& other) {
        stagesOfPreview(other, 16);
        return previewer.opener.open(other).resolved.settings.at(keys::center);
    }

    Job automatic;
};

TEST_F(AutoCenter, IsFoundByTheFirstPreviewAndKeptWhileItsInputsStand) {
    runner.forecast(automatic);
    EXPECT_EQ(runner.opener.open(automatic).resolved.settings.at(keys::center).origin, Origin::fallback);
    EXPECT_THAT(stagesOfPreview(automatic, 16), Contains("align"));
    const ResolvedJob resolved = previewer.opener.open(automatic).resolved;
    EXPECT_EQ(resolved.settings.at(keys::center).origin, Origin::found);
    EXPECT_NEAR(*resolved.circular->center, 32.3, 0.15);
    EXPECT_THAT(stagesOfPreview(with(automatic, {{"filter", "hann"}}), 16), Not(Contains("align")));
    EXPECT_THAT(stagesOfPreview(with(automatic, {{"flat", "1010"}}), 16), Contains("align"));
}

TEST_F(AutoCenter, RefersToTheWholeFrames) {
    const Setting center = centerAfterPreview(
        with(automatic, {{"crop-columns", "5:62"}, {"crop-rows", "6:29"}, {"bin", "2"}, {"skip-views", "3,40-50"}}));
    EXPECT_NEAR(std::get<double>(center.value), 32.3, 0.15);
}

TEST_F(AutoCenter, GivesTheVolumeOfTheTrueValues) {
    EXPECT_LT(difference(headless(with(automatic, {{"tilt", "auto"}})).volume, headless(job).volume), 0.03);
}

TEST_F(AutoCenter, WarnsOfTheWrongDirection) {
    headless(with(automatic, {{"angles", "0:-5"}}));
    EXPECT_THAT(progress.warnings(), Contains(HasSubstr("direction")));
}

TEST_F(AutoCenter, IsRefusedWhereNothingCanBeFound) {
    EXPECT_THAT([&] { headless(with(automatic, {{"angles", "0:0.2"}})); },
                testing::ThrowsMessage<OptionError>(HasSubstr(fmt::format("{}: the data can't decide", keys::center))));
    EXPECT_EQ(resolveJob(Job().setText(keys::tilt, "auto"), Command::matrix, {8, 8, 8}, {}).errors.at(0).option(),
              keys::tilt);
}

}  // namespace
}  // namespace tomodesk
