#include <random>

#include "support.hpp"
#include "targets.hpp"

namespace tomodesk::fuzz {
namespace {

class Mutations : public InScratchFolder, public testing::WithParamInterface<std::string_view> {};

TEST_P(Mutations, AreReadOrRefused) {
    const std::vector<std::string> splinters{"-",    ",", "\n", "=", "\"", "1e308", "nan", "99999999999999999999",
                                             "\xff", "0"};
    int seeds = 0;
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(TOMODESK_SEEDS) / GetParam())) {
        const std::string seed = readText(file);
        EXPECT_GT(feed(GetParam(), seed, folder), 0) << file;
        std::mt19937 random(seed.size());
        for (int trial = 0; trial < 200; ++trial) {
            std::string changed = seed;
            for (int edit = 0; edit <= trial % 3; ++edit) {
                const std::string& splinter = splinters[random() % splinters.size()];
                const std::size_t at = random() % changed.size();
                changed.replace(at, trial % 2 == 0 ? splinter.size() : random() % 4, splinter);
            }
            if (trial % 10 == 0) changed.resize(random() % changed.size());
            EXPECT_NO_THROW(feed(GetParam(), changed, folder)) << file << ", trial " << trial;
        }
        ++seeds;
    }
    EXPECT_GT(seeds, 0);
}

INSTANTIATE_TEST_SUITE_P(, Mutations, testing::ValuesIn(targetNames().begin(), targetNames().end()),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace tomodesk::fuzz
