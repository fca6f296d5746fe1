// tomodesk-bench: prints one JSON object of median seconds, and fails if a result is wrong.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <regex>

#include "workloads.hpp"

int main(int argc, char** argv) try {
    tomodesk::bench::Settings settings;
    std::string only;
    CLI::App app("Times the workloads of docs/reference/performance.md, and checks sampled outputs against float64.");
    app.option_defaults()->always_capture_default();
    app.add_option("--device", settings.device, "auto, cpu, cuda or cuda:N");
    app.add_option("--precision", settings.precision, "fast or exact");
    app.add_option("--size", settings.size, "Voxels a side, pixels a side and views")->check(CLI::Range(16, 8192));
    app.add_option("--repeats", settings.repeats, "Timed runs after the warm-up")->check(CLI::Range(1, 1000));
    app.add_option("--only", only, "A regular expression that picks workloads by name");
    bool large = false;
    app.add_flag("--large", large, "The large workloads in place of the others; each is run once");
    app.add_option("--folder", settings.folder, "Where the large workloads keep their files");
    CLI11_PARSE(app, argc, argv);

    bool allRight = true;
    std::vector<std::string> entries;
    for (const auto& [name, measure] : large ? largeWorkloads(settings) : workloads(settings)) {
        if (!std::regex_search(name, std::regex(only))) continue;
        const auto [seconds, error, mostError, updates] = measure();
        const bool right = error <= mostError;
        fmt::print(stderr, "{:36} {:8.4f} s  error {:.1e}{}{}\n", name, seconds, error,
                   updates > 0 ? fmt::format("  {:.1f} billion updates a second", updates / seconds / 1e9) : "",
                   right ? "" : "  WRONG");
        allRight = allRight && right;
        entries.push_back(fmt::format("\"{}\": {:.5f}", name, seconds));
    }
    fmt::print("{{{}}}\n", fmt::join(entries, ", "));
    return allRight ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "tomodesk-bench: %s\n", error.what());
    return 1;
}
