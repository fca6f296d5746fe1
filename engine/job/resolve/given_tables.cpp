#include "engine/job/resolve/given_tables.hpp"

#include "engine/io/tables/number_table.hpp"
#include "engine/io/tables/table_text.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {

std::vector<double> readShifts(const ResolvedJob& job, const std::filesystem::path& file, bool down) {
    auto [shifts, unit] = readNumberList(file, down ? Listed::rowShifts : Listed::columnShifts);
    if (unit.empty() || namesPixels(unit)) return shifts;
    const auto millimetres = millimetresPer(unit);
    if (!millimetres)
        throw InputError("{} gives shifts in {}, which is neither pixels nor a known length", file.string(),
                         excerpt(unit));
    if (job.get<std::string>("beam") != "parallel")
        throw InputError("{} gives shifts in {}, which could be measured at the sample or at the detector; give pixels",
                         file.string(), excerpt(unit));
    const auto pixel = job.settings.find("pixel-size");
    if (pixel == job.settings.end() || pixel->second.origin == Origin::fallback)
        throw InputError("{} gives shifts in {}, but no pixel size is known; give --pixel-size, or shifts in pixels",
                         file.string(), excerpt(unit));
    const double pixels = *millimetres / std::get<Numbers>(pixel->second.value)[down ? 1 : 0];
    for (double& shift : shifts) shift *= pixels;
    return shifts;
}

std::vector<double> readGains(const std::filesystem::path& file) {
    auto [gains, unit] = readNumberList(file, Listed::gains);
    if (!unit.empty() && unit != "linear" && unit != "relative")
        throw InputError("{} gives gains in {}, but they must be plain factors", file.string(), excerpt(unit));
    return gains;
}

}  // namespace tomodesk
