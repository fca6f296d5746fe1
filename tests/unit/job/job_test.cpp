// Options, job files and arguments.
#include <random>

#include "engine/arguments/arguments.hpp"
#include "engine/job/resolve/resolved_job.hpp"
#include "support.hpp"

namespace tomodesk {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using Options = InScratchFolder;
using JobFile = InScratchFolder;
using ProgramArguments = InScratchFolder;

template <class Call>
std::string refusalInFlags(Call call) {
    return worded(refusal(call), asFlag);
}

Value randomValue(const Option& each, std::mt19937& random) {
    const auto number = [&] {
        const double value = std::uniform_real_distribution(each.limits.least, each.limits.most)(random);
        return each.limits.whole ? std::round(value) : value;
    };
    const std::vector<std::string> names{"100", "fbp", "0:1", "default", "it's $HOME; `a` \"b\"", "größer/-x", "../up"};
    const bool file = random() % 2 == 0 && valueSyntax(each).ends_with("FILE");
    if (file || valueSyntax(each) == "FILE") return fs::path(names[random() % names.size()]);
    if (!each.choices.empty()) return std::string(each.choices[random() % each.choices.size()]);
    if (each.type == OptionType::device) return std::string("cuda:3,0");
    if (each.type == OptionType::byteCount) return std::round(std::uniform_real_distribution(1e4, 1e12)(random));
    if (each.type == OptionType::folder) return std::filesystem::path("/var/some where");
    if (each.type == OptionType::indexList) return std::string("4,7-9");
    if (each.parts.empty()) return number();
    Numbers numbers(each.parts.size());
    std::ranges::generate(numbers, number);
    return numbers;
}

Job randomJob(unsigned seed) {
    std::mt19937 random(seed);
    Job job("a scan's folder");
    for (const Option& each : optionTable())
        if (each.belongsTo(Command::reconstruct) && random() % 3 != 0) job.set(each, randomValue(each, random));
    return job;
}

Arguments parsed(const std::vector<std::string>& words) {
    return parseArguments({.program = "test", .flags = {{"output", "FILE", "Where."}, {"go", "", "Starts."}}}, words);
}

TEST_F(Options, AreTypedAsPeopleTypeThem) {
    const auto value = [](const char* name, const char* text) { return parseValue(option(name), text); };
    EXPECT_EQ(value("center", " +12,5 "), Value(12.5));
    EXPECT_EQ(value("pixel-size", "0,125"), Value(Numbers{0.125, 0.125}));
    EXPECT_EQ(value("size", "64 X 32x1"), Value(Numbers{64, 32, 1}));
    EXPECT_EQ(value("angles", "-90:-.5"), Value(Numbers{-90, -0.5}));
    EXPECT_EQ(value("angles", "run:1.txt"), Value(folder / "run:1.txt"));
    EXPECT_EQ(value("flat", "5e4"), Value(50000.0));
    EXPECT_EQ(value("algorithm", "FDK"), Value(std::string("fbp")));
    EXPECT_EQ(value("skip-views", "3, 10:12"), Value(std::string("3,10-12")));
}

TEST_F(Options, TakeUnitsAndAnyUsualSpelling) {
    for (const auto& [name, typed, plain] :
         std::vector<std::array<const char*, 3>>{{"pixel-size", "6.5um", "0.0065"},
                                                 {"pixel-size", "6,5 µm", "0.0065"},
                                                 {"pixel-size", "0.0065mm", "0.0065"},
                                                 {"pixel-size", "100 x 200 um", "0.1x0.2"},
                                                 {"pixel-size", "0.1,0.2", "0.1x0.2"},
                                                 {"pixel-size", "1mm×500µm", "1x0.5"},
                                                 {"source-axis", "1.2 m", "1200"},
                                                 {"center", "31,5 px", "31.5"},
                                                 {"tilt", "−0.5°", "-0.5"},
                                                 {"size", "64,64,8", "64x64x8"},
                                                 {"size", "64 x 64 x 8", "64x64x8"},
                                                 {"size", "(64, 64, 8)", "64x64x8"},
                                                 {"size", "64 64 8 voxels", "64x64x8"},
                                                 {"detector", "512,256", "512x256"},
                                                 {"detector", "512x256px", "512x256"},
                                                 {"volume-center", "0,5; 1; 2", "0.5,1,2"},
                                                 {"crop-rows", "10-20", "10:20"},
                                                 {"angles", "0:0.5deg", "0:0.5"},
                                                 {"max", "2/cm", "0.2"},
                                                 {"energy", "20000 eV", "20"},
                                                 {"noise", "2%", "2"},
                                                 {"rotate-images", "90deg", "90"},
                                                 {"rotate-images", "-90", "270"},
                                                 {"rotate-images", "0", "0"},
                                                 {"rings", "on", "auto"},
                                                 {"rings", "No", "off"},
                                                 {"reverse-angles", "TRUE", "on"},
                                                 {"reverse-angles", "0", "off"},
                                                 {"estimate", "yes", "on"},
                                                 {"angle-unit", "Radians", "rad"}})
        EXPECT_EQ(Job().setText(option(name), typed).text(option(name)), plain) << typed;
    for (const char* unit : {"deg", "rad"}) {
        const Job job = parsed({"scan", "--angles", "0:0.1rad", "--angle-unit", unit}).job;
        EXPECT_NEAR(std::get<Numbers>(*job.find(keys::angles))[1], 5.729578, 1e-6);
        EXPECT_EQ(job.text(keys::angleUnit), "deg");
    }
}

TEST_F(Options, ALevelThatNamesAFolderIsRefused) {
    fs::create_directories("visit/36211");
    fs::create_directory("7");
    EXPECT_THAT(refusalInFlags([] { parsed({"scan", "--dark", "7"}); }), AllOf(HasSubstr("7.0"), HasSubstr("./7")));
    EXPECT_THAT(refusalInFlags([] { parsed({"visit/36212", "--flat", "36211"}); }), HasSubstr("visit/36211"));
    EXPECT_EQ(*parsed({"scan", "--dark", "7.0"}).job.find(keys::dark), Value(7.0));
    EXPECT_EQ(*parsed({"scan", "--dark", "./7"}).job.find(keys::dark), Value(folder / "7"));
}

TEST_F(Options, RefuseBadValuesByNameAndKeepTheJob) {
    const Typed bad{
        {"pixel-size", "nan"}, {"pixel-size", "0"},      {"center", "left"},  {"center", "1,024"},
        {"center", "1e999"},   {"size", "64x64"},        {"size", "64"},      {"bin", "1.5"},
        {"filter", "han"},     {"skip-views", "9-3"},    {"device", "gpu"},   {"flat", "inf"},
        {"tilt", ""},          {"filter-cutoff", "0"},   {"angles", "0:1:2"}, {"pixel-size", "6.5 furlongs"},
        {"center", "3mm"},     {"source-axis", "90deg"}, {"size", "64,64"},   {"angle-unit", "gon"},
        {"rings", "2"},        {"relaxation", "2"},      {"damping", "-1"},   {"edge-padding", "2"}};
    for (const auto& [name, text] : bad) {
        Job job;
        EXPECT_THAT(refusalInFlags([&] { job.setText(option(name), text); }), testing::StartsWith("--" + name + ": "))
            << text;
        EXPECT_EQ(job, Job());
    }
    EXPECT_THAT(refusalInFlags([] { option("centre"); }), HasSubstr("Did you mean 'center'?"));
}

TEST_F(Options, AreWordedByTheFrontEndButUsersTextIsNot) {
    const OptionError error(keys::flat, "{} is below {} 7", "my --dark.tif", keys::dark);
    EXPECT_EQ(error.option(), keys::flat);
    EXPECT_EQ(worded(error.what(), asFlag), "--flat: my --dark.tif is below --dark 7");
    EXPECT_EQ(worded(error.reason(), [](std::string_view name) { return fmt::format("<{}>", name); }),
              "my --dark.tif is below <dark> 7");
}

TEST_F(Options, HaveValidDefaultsAndConditions) {
    for (const Option& each : optionTable()) {
        EXPECT_FALSE(each.help.empty() || each.label.empty() || describeDefault(each).empty()) << each.name;
        if (each.fallback) {
            EXPECT_EQ(checkedValue(each, *each.fallback), *each.fallback) << each.name;
        }
        for (const Condition& condition : conditionsOf(each))
            EXPECT_THAT(condition.values, testing::IsSubsetOf(condition.option->choices)) << each.name;
    }
}

TEST_F(Options, ThatAChoiceRulesOutCanBeDropped) {
    const Job job = with({}, {{"algorithm", "cgls"},
                              {"filter", "tukey"},
                              {"filter-parameter", "1"},
                              {"min", "0"},
                              {"damping", "1"},
                              {"source-axis", "50"}});
    EXPECT_EQ(withoutUnavailable(job), with({}, {{"algorithm", "cgls"}, {"damping", "1"}, {"source-axis", "50"}}));
    // With fbp the matrix goes, and so no longer rules out the center.
    EXPECT_EQ(withoutUnavailable(with({}, {{"matrix", "a.mtx"}, {"center", "3"}})), with({}, {{"center", "3"}}));
}

TEST_F(Options, OptionsPageIsCurrent) {
    const fs::path page = TOMODESK_SOURCE "/docs/reference/options.md";
    if (std::getenv("TOMODESK_UPDATE_DOCS") != nullptr) writeText(page, optionsPage());
    EXPECT_TRUE(readText(page) == optionsPage()) << "run TOMODESK_UPDATE_DOCS=1 ./run test -R OptionsPage";
}

TEST_F(JobFile, Version1StillLoads) {
    const fs::path samples = TOMODESK_SOURCE "/tests/unit/job/samples";
    const Job right = with(Job(samples / "frames"), {{"rotate-images", "90"},
                                                     {"crop-rows", "10:89"},
                                                     {"skip-views", "0,17,100-120"},
                                                     {"beam", "cone"},
                                                     {"angles", "0:0.25"},
                                                     {"pixel-size", "0.2x0.1"},
                                                     {"source-axis", "80"},
                                                     {"source-detector", "600.5"},
                                                     {"center", "1021.5"},
                                                     {"flat", samples / "flats/white.tif"},
                                                     {"dark", "100"},
                                                     {"algorithm", "sirt"},
                                                     {"iterations", "40"},
                                                     {"start", "fbp"},
                                                     {"volume-mask", "/masks/inner.mha"},
                                                     {"size", "512x512x64"},
                                                     {"device", "cuda:1"}});
    EXPECT_EQ(loadJob(samples / "version-1.json"), right);
}

TEST_F(JobFile, KeepsEveryValueExactly) {
    fs::create_directory("jobs");
    for (unsigned seed = 0; seed < 20; ++seed) {
        const fs::path file = seed % 2 == 0 ? "job.json" : "jobs/job.JSON";
        saveJob(randomJob(seed), file);
        EXPECT_EQ(openJob(file), randomJob(seed)) << readText(file);
    }
}

TEST_F(JobFile, MovesWithItsFolderAndThroughLinks) {
    fs::create_directories("old/jobs");
    saveJob(with(Job("old/frames"), {{"flat", "old/jobs/flat.tif"}, {"dark", "/data/dark.tif"}}), "old/jobs/a.json");
    fs::rename("old", "new");
    const Job moved = with(Job("new/frames"), {{"flat", "new/jobs/flat.tif"}, {"dark", "/data/dark.tif"}});
    EXPECT_EQ(loadJob("new/jobs/a.json"), moved);
    fs::create_symlink("new/jobs/a.json", "link.json");
    EXPECT_EQ(loadJob("link.json"), moved);
    fs::create_directory_symlink("new/jobs", "linked");
    EXPECT_EQ(loadJob("linked/a.json").scan(), moved.scan());
}

TEST_F(JobFile, FaultsAreNamed) {
    const std::string head = R"({"tomodesk-job": 1, )";
    const Typed faults{{R"({"tomodesk-job": 3, "later": 1})", "newer tomodesk"},
                       {R"({"name": "other"})", "not a tomodesk job"},
                       {head + R"("option": {}})", "unknown key \"option\""},
                       {head + R"("options": {"pixel_size": 1}})", "Did you mean 'pixel-size'?"},
                       {head + R"("options": {"tilt": 1, "tilt": 2}})", "\"tilt\" occurs twice"},
                       {head + R"("options": {"bin": 0}})", "--bin"},
                       {head + R"("options": {"size": [1, "2", 3]}})", "--size"},
                       {head + R"("scan": 3})", "\"scan\" must be a path"},
                       {head + "\n\"scan\": ", "line 2"},
                       {std::string(100000, '['), "nested"},
                       {head + std::string(2 << 20, ' ') + "}", "job.json"}};
    for (const auto& [text, cause] : faults) {
        writeText("job.json", text);
        EXPECT_THAT(refusalInFlags([] { loadJob("job.json"); }), AllOf(HasSubstr("job.json"), HasSubstr(cause)));
    }
}

TEST_F(ProgramArguments, FromAShellGiveBackTheJobOfACommandLine) {
    for (unsigned seed = 0; seed < 5; ++seed) {
        const std::string script = R"(tomodesk() { shift; printf '%s\0' "$@" >words; }; )";
        // NOLINTNEXTLINE(bugprone-command-processor): what a real shell makes of the line is the test
        ASSERT_EQ(std::system((script + commandLine(randomJob(seed), "my $out.mha")).c_str()), 0);
        std::vector<std::string> words;
        std::ifstream stream("words");
        for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
        const Arguments arguments = parsed(words);
        EXPECT_EQ(arguments.job, randomJob(seed));
        EXPECT_EQ(arguments.flags.at("output"), "my $out.mha");
    }
}

TEST_F(ProgramArguments, TakeBothFormsAndNegativeValues) {
    const Arguments arguments = parsed({"--tilt", "-0.8", "--go", "scan.h5", "--volume-center", "-1,2,3", "--bin=2"});
    EXPECT_EQ(arguments.job, with(Job("scan.h5"), {{"tilt", "-0.8"}, {"volume-center", "-1,2,3"}, {"bin", "2"}}));
    EXPECT_TRUE(arguments.flags.contains("go"));
    EXPECT_THAT(parsed({"--help"}).answer, AllOf(HasSubstr("--source-axis"), HasSubstr("--go")));
}

TEST_F(ProgramArguments, OverrideASavedJob) {
    saveJob(with(Job("scan.h5"), {{"filter", "hann"}, {"center", "3"}, {"tilt", "1"}, {"bin", "2"}}), "job.json");
    const Arguments arguments = parsed({"job.json", "--algorithm=sirt", "--center=4", "--tilt=default"});
    EXPECT_EQ(arguments.job, with(Job("scan.h5"), {{"algorithm", "sirt"}, {"center", "4"}, {"bin", "2"}}));
    EXPECT_THAT(arguments.warnings, testing::ElementsAre(HasSubstr("filter")));
}

TEST_F(ProgramArguments, FaultsAreNamed) {
    EXPECT_THAT(refusalInFlags([] { parsed({}); }), HasSubstr("SCAN is missing"));
    EXPECT_THAT(refusalInFlags([] { parsed({"a", "--centre", "3"}); }), HasSubstr("Did you mean 'center'?"));
    EXPECT_THAT(refusalInFlags([] { parsed({"a.tif", "b.tif"}); }), HasSubstr("'b.tif'"));
    EXPECT_THAT(refusalInFlags([] { parsed({"a", "--noise=1"}); }), HasSubstr("--noise"));
    EXPECT_THAT(refusalInFlags([] { parsed({"a", "--output", "--go"}); }), HasSubstr("--output needs a value"));
}

}  // namespace
}  // namespace tomodesk
