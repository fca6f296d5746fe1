#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <random>

#include "engine/io/matrix_market.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/text_file.hpp"
#include "fixtures.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Numbers = std::vector<double>;
using Faults = std::vector<std::pair<std::string, std::vector<std::string>>>;

std::string utf16(std::u16string_view text, bool bigEndian) {
    return bytesOf<std::uint16_t>({0xFEFF}, bigEndian) + bytesOf<std::uint16_t>({text.begin(), text.end()}, bigEndian);
}

class Text : public FileTest {
protected:
    Numbers list(std::string_view content) { return readNumberList(put("angles.txt", content)); }
    NumberList column(std::string_view content, Listed wanted, std::optional<Range> lines = {}) {
        return readNumberList(put("table.csv", content), wanted, lines);
    }
    SparseMatrix matrix(const std::string& rest) {
        return readMatrixMarket(put("a.mtx", "%%MatrixMarket matrix " + rest), progress);
    }
};

TEST_F(Text, AnyFileComesAsUtf8) {
    for (const std::string& content :
         {std::string("größe 😀"), std::string("\uFEFFgröße 😀"), utf16(u"größe 😀", false), utf16(u"größe 😀", true)})
        EXPECT_EQ(readTextFile(put("a.txt", content)), "größe 😀");
    EXPECT_EQ(readTextFile(put("a.txt", "")), "");
    expectRefusal([&] { readTextFile(put("a.txt", "ok\ngr\xF6ss")); }, {"a.txt", "line 2", "UTF-8"});
    expectRefusal([&] { readTextFile(put("a.txt", utf16(u"12", false).substr(2))); }, {"a.txt", "byte order mark"});
    expectRefusal([&] { readTextFile(put("a.txt", utf16(u"12", false) + "3")); }, {"a.txt", "cut off"});
    expectRefusal([&] { readTextFile(put("a.txt", "12345"), 4); }, {"a.txt", "limit"});
    expectRefusal([&] { readTextFile(folder); }, {"folder"});
}

TEST_F(Text, AnglesAsPeopleSaveThem) {
    for (const std::string& content : std::vector<std::string>{
             "-90.5\n2\n100.25", "\uFEFF-90.5\r\n\r\n2\r\n100.25\r\n\r\n", "-90.5\r2\r100.25\r",
             utf16(u"-90,5\r\n2\r\n100,25", false), "-9.05e+01\n+2.\n1.0025E2\n", "-90.5, 2, 100.25",
             "-90.5,2,100.25\n", "-90,5 2 100,25", "-90,5; 2; 100,25", "-90,5, 2, 100,25", "[-90.5, 2, 100.25]",
             "Scan 12\nProj\tAngle(deg)\n1\t-90.5\n2\t2\n3\t100.25", "Proj,Angle(deg)\n1: -90.5\n2: 2\n3: 100.25",
             "Nr;Winkel\n0;-90,5\n1;2\n2;100,25\n;\n", "0,-90.5\n1,2\n2,100.25",
             "\"n\",\"a\"\n\"1\",\"-90,5\"\n\"2\",\"2\"\n\"3\",\"100,25\"",
             "# angles\n-90.5 # first\n% note\n2\n100.25", "\u221290.5\u00B0\n2\u00B0\n\u00A0100.25\u00B0",
             "12.03.2024, 10:00\n-90.5,\n2,\n100.25,"})
        EXPECT_EQ(list(content), (Numbers{-90.5, 2, 100.25})) << content;
}

TEST_F(Text, CommasAreReadOneWayOrRefused) {
    EXPECT_EQ(list("0,5,10"), (Numbers{0, 5, 10}));
    EXPECT_EQ(list("0,5\n1,5\n2,5"), (Numbers{0.5, 1.5, 2.5}));
    EXPECT_EQ(list("0,0\n0,5\n1,0"), (Numbers{0, 0.5, 1}));
    EXPECT_EQ(list("0,0.5\n1,1\n2,2"), (Numbers{0.5, 1, 2}));
    EXPECT_EQ(list("view,angle\n0,0\n1,2\n2,4"), (Numbers{0, 2, 4}));
    expectRefusal([&] { list("0,0\n1,2\n2,4"); }, {"angles.txt", "decimal"});
}

TEST_F(Text, FaultyListsNameTheLine) {
    for (const auto& [content, words] : Faults{{"", {"only numbers"}},
                                               {"title\n", {"only numbers"}},
                                               {"1\n2\nthree\n4", {"line 3", "three"}},
                                               {"n,a\n1,n/a\n2,0.5\n3,1", {"line 2", "n/a"}},
                                               {"1\n#DIV/0!\n3", {"line 2", "#DIV/0!"}},
                                               {"1\n(2.5)\n3", {"line 2", "(2.5)"}},
                                               {"nan\n2", {"line 1", "finite"}},
                                               {"1\r\n1e999", {"line 2", "1e999"}},
                                               {"1 5\n2\n3 7", {"line 2", "line 1"}},
                                               {"1 5\n2 6\n4 7", {"2 numbers a line"}},
                                               {"1 5 0\n2 6 0", {"3 numbers a line"}}})
        expectRefusal([&] { list(content); }, words);
}

TEST_F(Text, VectorsHaveTwelveNumbersALine) {
    const View view{{1, 2.5, 3}, {4, 5, 6}, {7, 8, -9}, {10, 11, 12}};
    for (const std::string line :
         {"1 2.5 3 4 5 6 7 8 -9 10 11 12", "1,2.5,3,4,5,6,7,8,-9,10,11,12", "1;2,5;3;4;5;6;7;8;-9;10;11;12"}) {
        EXPECT_EQ(readVectors(put("v.csv", line)), std::vector{view});
        EXPECT_EQ(readVectors(put("v.csv", fmt::format("n sx sy\n1\t{0}\n2\t{0}\n", line))), (std::vector{view, view}));
    }
    expectRefusal([&] { readVectors(put("v.csv", "x 2 3 4 5 6 7 8 9 10 11 12\n1 2 3 4 5 6 7 8 9 10 11 12")); },
                  {"above line 2"});
    EXPECT_EQ(readVectors(put("v.csv",
                              "file,dX,dY,dZ,sX,sY,sZ,uX,uY,uZ,vX,vY,vZ,time\n"
                              "a.tif,4,5,6,1,2.5,3,7,8,-9,10,11,12,10:00:00")),
              std::vector{view});
    expectRefusal([&] { readVectors(put("v.csv", "1 2 3 4 5 6\n")); }, {"v.csv", "6 numbers a line, not 12"});
}

TEST_F(Text, TitlesSayWhichColumnIsWhich) {
    const std::vector right{View{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}}};
    const std::string usual = "\n1 2 3 4 5 6 7 8 9 10 11 12", swapped = "\n4 5 6 1 2 3 7 8 9 10 11 12";
    for (const std::string& content : std::vector<std::string>{
             "srcX srcY srcZ dX dY dZ uX uY uZ vX vY vZ" + usual, "ax ay az bx by bz cx cy cz ex ey ez" + usual,
             "The detector and the source" + usual, "detector source u v" + swapped,
             "# det_x det_y det_z ray_x ray_y ray_z u_x u_y u_z v_x v_y v_z\n\n# mm" + swapped,
             "view;z src (mm);y src;x src;d z;d y;d x;Vz;Vy;Vx;Uz;Uy;Ux\n0;3;2;1;6;5;4;12;11;10;9;8;7"})
        EXPECT_EQ(readVectors(put("v.csv", content)), right) << content;
    for (const char* titles : {"az ay ax bz by bx cz cy cx ez ey ex", "d0 d1 d2 s0 s1 s2 u0 u1 u2 v0 v1 v2"})
        expectRefusal([&] { readVectors(put("v.csv", titles + usual)); }, {"v.csv", "another order"});

    for (const char* content : {"angle,view\n0,0\n45,1\n90,2", "n;Theta (deg);time\n1;0;7\n2;45;8,5\n3;90;9",
                                "Angles, degrees\n1\t0\n2\t45\n3\t90", "Angle list\n1 0\n2 45\n3 90"})
        EXPECT_EQ(list(content), (Numbers{0, 45, 90})) << content;
    expectRefusal([&] { list("view,angle\n0,\n1,\n2,"); }, {"line 2", "column 2"});
    EXPECT_EQ(list("angle;time\n0;0.4\n1;0.9\n2;1.3"), (Numbers{0, 1, 2}));
}

TEST_F(Text, TheColumnIsTheOneThatIsWanted) {
    for (const std::string titles :
         {"view,angle,dx,dy,gain", "#,Theta [deg],Shift X (px),Shift Y (px),Gains",
          "# n, angle_deg, xShift, yShift, gain", ",rotation,column shift,row shift,filter gain",
          "angle index,angle,horizontal,vertical,gain"}) {
        const std::string table = titles + "\n0,10,1.5,-2,1\n1,20,2.5,-3,0.5\n";
        EXPECT_EQ(column(table, Listed::angles).values, (Numbers{10, 20})) << titles;
        EXPECT_EQ(column(table, Listed::columnShifts).values, (Numbers{1.5, 2.5})) << titles;
        EXPECT_EQ(column(table, Listed::rowShifts).values, (Numbers{-2, -3})) << titles;
        EXPECT_EQ(column(table, Listed::gains).values, (Numbers{1, 0.5})) << titles;
    }
    EXPECT_EQ(column("angle,dx\n0,1\n3,2", Listed::columnShifts).values, (Numbers{1, 2}));
    EXPECT_EQ(column("angle,shift\n0,1.5\n3,2", Listed::rowShifts).values, (Numbers{1.5, 2}));
    EXPECT_EQ(list("Angles, measured\n0,5\n3,5"), (Numbers{0.5, 3.5}));
    for (const char* other : {"view,angle\n0,0.0\n1,0.5", "view,angle,dy\n0,0,1\n1,2,1", "Angle (deg)\n0\n0.5"})
        expectRefusal([&] { column(other, Listed::columnShifts); }, {"table.csv", "column shifts", "ngle"});
    expectRefusal([&] { column("frequency\n0\n0.5", Listed::gains); }, {"frequency", "gains"});
    expectRefusal([&] { list("view;dx\n0;0.5\n1;2"); }, {"none of the columns", "dx"});
    expectRefusal([&] { list("set angle;read angle\n0;0.1\n2;2.1"); }, {"more than one", "read angle"});
}

TEST_F(Text, ColumnsOfTextAreLeftOut) {
    for (const char* content :
         {"file,angle\np_1.tif,-1.5\np_2.tif,3", "a.tif -1.5\nb.tif 3", "a.tif -1,5\nb.tif 3,0",
          "a.tif\t-1,5\nb.tif\t3", "Datei;Drehung\r\na b.tif;-1,5\r\nb#2.tif;3\r\n;\r\n",
          "Nr;Angle [\xB0]\r\n1;-1,5\r\n2;3", "time,angle\n2026-03-01 10:00:00,-1.5\n2026-03-01 10:00:01,3",
          "10:00:00,-1.5\n10:00:01,3", "time angle dx\n2026-03-01 10:00:00 -1.5 7\n2026-03-01 10:00:01 3 8",
          "1 a.tif -1.5\n2 b.tif 3", "name,angle,note\n\"a, \"\"b\"\"\",\"-1,5\",\nc,3,again",
          "Pixel size;0.1\n\nfile;angle\n7;-1.5\n8;3", "Scan 12\nfile angle\na.tif -1.5\nb.tif 3",
          "sep=;\nfile;angle;\na;-1,5;\nb;3;"})
        EXPECT_EQ(list(content), (Numbers{-1.5, 3})) << content;
    expectRefusal([&] { list("a.tif 1 7\nb.tif 3 9"); }, {"2 numbers a line", "titles"});
    expectRefusal([&] { list("file,angle\na,1\nb,2,5\nc,3"); }, {"line 3", "3 cells"});
    expectRefusal([&] { list("file,angle\na,1\nb,?\nc,3"); }, {"line 3", "?"});
    expectRefusal([&] { list("1\n2\n3\nmean 2"); }, {"line 4"});
}

TEST_F(Text, AStatedUnitIsPassedOn) {
    for (const char* content :
         {"angle (rad)\n0\n1", "view,angle_rad\n0,0\n1,1.0", "# angles in rad\n0 1", "Angle/rad\tdx/mm\n0\t5\n1\t6",
          "angle;dx\nrad;px\n0;5\n1;6", "# unit: rad\nview angle\n0 0\n1 1", "0 rad\n1 rad", "a 0rad\nb 1rad",
          "[rad]\n0\n1", "Angles, rad\n1\t0\n2\t1", "# angles, from degrees, in rad\n0\n1"}) {
        const NumberList read = column(content, Listed::angles);
        EXPECT_EQ(read.values, (Numbers{0, 1})) << content;
        EXPECT_EQ(read.unit, "rad") << content;
    }
    EXPECT_EQ(column("n;dx [\xB5m]\n1;5\n2;7", Listed::columnShifts).unit, "µm");
    EXPECT_EQ(column("shift (furlongs)\n5\n7", Listed::columnShifts).unit, "furlongs");
    for (const char* title : {"# shifts for a pitch of 6.5 um", "Measured on Monday (raining)", "# shifts in order",
                              "# sample: 3 mm of bone"})
        EXPECT_EQ(column(std::string(title) + "\n5\n7", Listed::columnShifts).unit, "") << title;
    EXPECT_NEAR(list("theta (mrad)\n0\n1000")[1], 57.29578, 1e-5);
    expectRefusal([&] { list("angle (steps)\n0\n1"); }, {"steps"});
    expectRefusal([&] { list("1 deg\n2 rad"); }, {"line 2", "deg"});
    for (const std::string title : {"source[um] detector[um] u[um] v[um]", "# units: cm", "source (ft),detector,u,v"})
        expectRefusal([&] { readVectors(put("v.csv", title + "\n1 2 3 4 5 6 7 8 9 10 11 12")); }, {"must be in mm"});
}

TEST_F(Text, ARangeOfLinesKeepsTheTitles) {
    const std::string table = "kind,angle (rad)\nflat,\nview,1\nview,2\ndark,9\n";
    const NumberList read = column(table, Listed::angles, Range{2, 4});
    EXPECT_EQ(read.values, (Numbers{1, 2}));
    EXPECT_EQ(read.unit, "rad");
    EXPECT_EQ(column("7\n7\n1\n2\n9", Listed::angles, Range{2, 4}).values, (Numbers{1, 2}));
    expectRefusal([&] { column(table, Listed::angles, Range{2, 9}); }, {"line 5", "line 9"});
}

TEST_F(Text, AnyOrderOfColumnsGivesTheSameNumbers) {
    std::mt19937 random(3);
    for (int round = 0; round < 200; ++round) {
        std::vector<std::string> titles{"file", "time", "view", "angle", "dx", "dy"};
        std::ranges::shuffle(titles, random);
        const std::string separator(1, ",;\t |"[random() % 5]);
        const bool commas = separator != "," && random() % 2 == 0;
        std::string table = fmt::to_string(fmt::join(titles, separator));
        std::map<std::string, Numbers> right;
        for (int row = 0; row < 5; ++row) {
            std::vector<std::string> cells;
            for (const std::string& title : titles) {
                const double value = right[title].emplace_back(std::uniform_int_distribution(-999, 999)(random) / 8.0);
                std::string number = fmt::to_string(title == "view" ? row : value);
                if (commas) std::ranges::replace(number, '.', ',');
                cells.push_back(title == "file"   ? fmt::format("p_{}.tif", row)
                                : title == "time" ? fmt::format("2026-03-01 10:00:0{}", row)
                                                  : number);
            }
            table += fmt::format("\n{}", fmt::join(cells, separator));
        }
        EXPECT_EQ(column(table, Listed::angles).values, right["angle"]) << table;
        EXPECT_EQ(column(table, Listed::rowShifts).values, right["dy"]) << table;
    }
}

TEST_F(Text, AMistypedFirstNumberIsNoTitle) {
    for (const std::string slip : {"l.0", "1.O", "1..0", "0.95x", "l"})
        expectRefusal([&] { list("gains\n" + slip + "\n0.5\n0.25"); }, {"line 2", slip});
    for (const std::string title : {"# A1", "scan12", "2024-03-12", "128 gains", "info"})
        EXPECT_EQ(list(title + "\n0.5\n0.25"), (Numbers{0.5, 0.25}));
}

TEST_F(Text, AMatrixRoundTripsExactly) {
    std::mt19937 random(2);
    SparseMatrix original{300, 700, {0}};
    for (Index row = 0; row < original.rows; ++row) {
        for (int column = 0; column < original.columns && row % 7 != 5; column += 1 + random() % 3)
            original.column.push_back(column),
                original.value.push_back(std::ldexp(std::normal_distribution<float>()(random), row / 2 - 100));
        original.rowStart.push_back(std::ssize(original.value));
    }
    writeMatrixMarket(folder / "a.mtx", original, false, progress);
    EXPECT_TRUE(readMatrixMarket(folder / "a.mtx", progress) == original);
}

TEST_F(Text, MatricesOfEachKind) {
    EXPECT_EQ(matrix("Coordinate Integer General\r\n% note\r\n\r\n3 4 4\r\n3 4 7\r\n1 2 5\r\n3\t1 -1\r\n1 2 1"),
              (SparseMatrix{3, 4, {0, 1, 1, 3}, {1, 0, 3}, {6, -1, 7}}));
    EXPECT_EQ(matrix("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"),
              (SparseMatrix{2, 2, {0, 1, 3}, {1, 0, 1}, {1, 1, 1}}));
    EXPECT_EQ(matrix("coordinate real general\n1 1 0\n"), (SparseMatrix{1, 1, {0, 0}}));
}

TEST_F(Text, FaultyMatricesNameTheLine) {
    const std::string real = "coordinate real general\n";
    for (const auto& [rest, words] : Faults{{"array real general\n1 1\n1", {"line 1", "array"}},
                                            {real + "2 2", {"line 2"}},
                                            {real + "2 2 99999999999\n1 1 1", {"line 2", "99999999999"}},
                                            {real + "99999999999 2 1\n1 1 1", {"line 2", "rows"}},
                                            {real + "2 2 1\n0 1 1", {"line 3", "row"}},
                                            {real + "2 2 1\n1 3 1", {"line 3", "column"}},
                                            {real + "2 2 1\n1 1 0,5", {"line 3", "0,5"}},
                                            {real + "2 2 1\n1 1 1e60", {"line 3", "1e60"}},
                                            {real + "2 2 2\n1 1 1\n", {"1 of its 2"}},
                                            {real + "2 2 1\n1 1 1\n2 2 1", {"line 4", "more entries"}},
                                            {"coordinate real symmetric\n2 2 1\n1 2 1", {"line 3", "lower triangle"}}})
        expectRefusal([&] { matrix(rest); }, words);
}

}  // namespace
}  // namespace tomodesk
