#include "engine/cli/launcher.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

std::optional<int> countIn(const char* variable) {
    const char* text = std::getenv(variable);
    const auto count = text != nullptr ? parseNumber(text) : std::nullopt;
    return count >= 0.0 && count < 1e9 ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

std::optional<Launcher> anyLauncher() {
    if (const auto ranks = countIn("PMI_SIZE")) return Launcher{"a PMI launcher", ranks};
    if (const auto ranks = countIn("OMPI_COMM_WORLD_SIZE")) return Launcher{"Open MPI's PMIx launcher", ranks, true};
    if (std::getenv("PMI_PORT") != nullptr) return Launcher{"a PMI launcher with a port (mpiexec -pmi-port)", {}};
    if (const auto rank = countIn("PMIX_RANK")) {
        // The step may be an outer one, in which another launcher has started more.
        const auto tasks = countIn("SLURM_STEP_NUM_TASKS");
        return Launcher{"a PMIx launcher", tasks > rank ? tasks : std::nullopt, true};
    }
    return std::nullopt;
}

}  // namespace

std::string Launcher::deed() const {
    return ranks ? fmt::format("{} started {} ranks", name, *ranks) : fmt::format("{} started tomodesk", name);
}

std::optional<Launcher> findLauncher() {
    std::optional<Launcher> launcher = anyLauncher();
    return launcher && launcher->ranks.value_or(2) > 1 ? launcher : std::nullopt;
}

}  // namespace tomodesk
