#include <gmock/gmock.h>

#include <random>

#include <QRegularExpression>
#include "../sandbox.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/text_file.hpp"
#include "engine/volume/keys.hpp"
#include "gui/model/day/workspace_file.hpp"

namespace tomodesk::gui {
namespace {

const std::filesystem::path samples = TOMODESK_SAMPLES, sample = samples / "workspace-1.tomodesk";

void expectSample(const SavedWorkspace& read) {
    EXPECT_EQ(read.job, samples / "workspace-1.tomodesk-files/job.json");
    EXPECT_EQ(read.queue, QList{samples / "scans/part-2"});
    ASSERT_EQ(read.volumes.size(), 2);
    EXPECT_EQ(read.volumes[0].scan, "/data/part-1");
    EXPECT_EQ(read.volumes[0].field->height, (Interval{-10, 10}));
    EXPECT_EQ(read.volumes[1].parent, 2);
    EXPECT_EQ(read.volumes[1].shaping.get(keys::turn), (Numbers{0, 0, 30}));
    QStringList texts;
    for (const Measurement& each : read.measurements)
        texts << QString("%1 %2 %3").arg(each.volume).arg(each.name, each.valueText());
    EXPECT_EQ(texts.join('|').toStdString(), "2 Bore ⌀ Ø 10 mm|5 Wall 5 mm|5 Corner 135°|5 Water 2.5 ± 11 HU");
    EXPECT_EQ(read.measurements[1].positionOf({3, 4}), (Vec3{3, -2, 4}));
    EXPECT_EQ(read.view.shown, 5);
    EXPECT_EQ(read.view.crosshair, (Vec3{1, -2, 3}));
    EXPECT_EQ(read.view.windows.at(Scale::slices), (Interval{-1000, 1500}));
    EXPECT_EQ(colourMaps()[read.view.colourMap].name, "Bone");
    EXPECT_EQ(read.view.rendering, (Rendering{Rendering::Mode::surface,
                                              {{0.2, 0, 0x102030}, {0.8, 1, 0xffffff}},
                                              0.25,
                                              {{{0, 1}, {0.5, 1}, {0, 0.75}}}}));
}

TEST(Workspace, VersionOneOpensWholeAndSurvivesSaving) {
    const Sandbox sandbox;
    expectSample(loadWorkspace(sample));
    saveWorkspace(loadWorkspace(sample), sandbox.path("again.tomodesk"));
    expectSample(loadWorkspace(sandbox.path("again.tomodesk")));
}

TEST(Workspace, BadFilesAreRefusedWithTheirFault) {
    const Sandbox sandbox;
    const std::filesystem::path file = sandbox.path("bad.tomodesk");
    const QString text = QString::fromStdString(readTextFile(sample));
    for (const QStringList& edit : QList<QStringList>{{"workspace\": 1", "workspace\": 2", "newer tomodesk"},
                                                      {"\"parent\": 2", "\"parent\": 5", "volumes[1].parent"},
                                                      {"[[0, 0], [3, 4]]", "[[0, 0]]", "measurements[0].points"},
                                                      {"[-1000, 1500]", "[3, 3]", "view.window"},
                                                      {"[1, -2, 3]", QString(5000, '['), "not valid JSON"}}) {
        writeFile(file, QString(text).replace(edit[0], edit[1]).toStdString(), true);
        EXPECT_THAT([&] { loadWorkspace(file); },
                    testing::ThrowsMessage<InputError>(
                        testing::AllOf(testing::HasSubstr("bad.tomodesk"), testing::HasSubstr(edit[2].toStdString()))));
    }
}

TEST(Workspace, AMutatedFileIsRefusedOrCanBeSavedAgain) {
    const Sandbox sandbox;
    const QString text = QString::fromStdString(readTextFile(sample));
    const QStringList values{"null", "-1", "0", "1e308", "2.5", "\"\"", "\"\\u0000\"", "[]", "{}", "true", "[[1]]"};
    QList<QRegularExpressionMatch> places;
    for (const auto& match : QRegularExpression(R"(-?[\d.]+(?=[,\]}])|"[^"]*"|\[[^][]*\])").globalMatch(text))
        places << match;
    std::mt19937 random(1);
    int accepted = 0;
    for (int round = 0; round < 400; ++round) {
        const QRegularExpressionMatch& place = places[random() % places.size()];
        QFile file(sandbox.path("mutated.tomodesk"));
        ASSERT_TRUE(file.open(QIODevice::WriteOnly));
        file.write(QString(text)
                       .replace(place.capturedStart(), place.capturedLength(), values[random() % values.size()])
                       .toUtf8());
        file.close();
        SavedWorkspace read;
        try {
            read = loadWorkspace(file.filesystemFileName());
        } catch (const InputError&) {
            continue;
        }
        ++accepted;
        saveWorkspace(read, file.filesystemFileName());
        EXPECT_EQ(loadWorkspace(file.filesystemFileName()).measurements, read.measurements);
    }
    EXPECT_THAT(accepted, testing::AllOf(testing::Gt(20), testing::Lt(300)));
}

}  // namespace
}  // namespace tomodesk::gui
