#include "engine/cli/report.hpp"

#include <nlohmann/json.hpp>

#include "engine/arguments/arguments.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/job/options/words.hpp"
#include "engine/job/volume_output.hpp"
#include "engine/run/drivers/solver_slabs.hpp"
#include "engine/run/outputs/volume_steps.hpp"
#include "engine/run/volume/analysis_report.hpp"

namespace tomodesk {
namespace {

using Json = nlohmann::ordered_json;

Json jsonOf(double number) {
    return number == std::floor(number) && std::abs(number) < 1e15 ? Json(static_cast<Index>(number)) : Json(number);
}

Json valueJson(const Value& value) {
    if (const auto* number = std::get_if<double>(&value)) return jsonOf(*number);
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (isSource(&value)) return sourceName(value);
    Json list = Json::array();
    for (const double number : std::get<Numbers>(value)) list.push_back(jsonOf(number));
    return list;
}

Json featuresJson(const std::vector<Feature>& features, bool mayBeCut) {
    Json list = Json::array();
    for (const Feature& feature : features) {
        Json::object_t fields;
        fields.reserve(6);
        fields.emplace("volume", feature.volume);
        fields.emplace("center", Json::array_t{feature.center.x, feature.center.y, feature.center.z});
        fields.emplace("diameter", feature.diameter);
        fields.emplace("area", feature.area);
        fields.emplace("sphericity", feature.sphericity);
        if (mayBeCut) fields.emplace("cut", feature.cut);
        list.push_back(std::move(fields));
    }
    return list;
}

}  // namespace

struct Report::Content {
    std::string text;
    Json object = Json::object();
};

Report::Report() : content_(std::make_unique<Content>()) {}

Report::~Report() = default;

void Report::say(const std::string& line) {
    content_->text += printable(line) + "\n";
}

void Report::set(const std::string& key, const Value& value) {
    content_->object[key] = valueJson(value);
}

void Report::setList(const std::string& key, const std::vector<std::string>& texts) {
    content_->object[key] = texts;
}

void Report::append(const std::string& key, const std::vector<std::pair<std::string, std::string>>& fields) {
    Json& entry = content_->object[key].emplace_back(Json::object());
    for (const auto& [name, text] : fields)
        if (!text.empty()) entry[name] = text;
}

void Report::append(const std::string& key, const Report& other, const Progress& progress) {
    const Json object = Json::parse(other.json(progress));
    content_->object[key].push_back(object);
    if (object.contains("device")) content_->object["device"] = object["device"];
}

void Report::setHealth(const std::vector<Finding>& findings) {
    Json& list = content_->object["health"] = Json::array();
    for (const Finding& finding : findings) {
        list.push_back({{"kind", finding.kind}, {"problem", finding.problem}, {"advice", finding.advice}});
        if (finding.option) list.back()["option"] = finding.option->name;
        if (finding.view >= 0) list.back()["view"] = finding.view;
        for (const auto& [option, text] : finding.remedy) list.back()["remedy"][option->name] = text;
        list.back()["mended"] = finding.mended;
    }
}

void Report::setFound(const ResolvedJob& job) {
    content_->object["found"] = Json::parse(foundJson(job));
    for (const FoundValue& found : job.found) {
        const Setting& setting = job.settings.at(found.option);
        if (setting.origin != Origin::found) continue;
        if (const std::string key(found.option->name); !content_->object.contains(key)) set(key, setting.value);
        say(fmt::format("Found {} {}{}: {}.", found.option, formatValue(found.option, setting.value),
                        found.uncertainty ? fmt::format(" +/- {}", *found.uncertainty) : "", found.evidence));
    }
    for (const JoinedScan& part : job.parts) {
        const auto& [shift, turn, gain, offset] = part.place;
        content_->object["joined"].push_back({{"scan", part.input.file.string()},
                                              {"shift", {shift.x, shift.y, shift.z}},
                                              {"turn", turn},
                                              {"gain", gain},
                                              {"offset", offset},
                                              {"found", Json::parse(foundJson(*part.job))}});
        const auto center = part.job->get(keys::center);
        say(fmt::format("{} lies at {:.6g},{:.6g},{:.6g} mm, turned by {:.6g} degrees, with a gain of {:.6g}{}.",
                        part.input.file.string(), shift.x, shift.y, shift.z, turn, gain,
                        center ? fmt::format(" and its center at {}", *center) : ""));
    }
}

void Report::setOptions(const ResolvedJob& job) {
    for (const auto& [name, setting] : job.settings)
        content_->object["options"][name->name] = {{"value", valueJson(setting.value)},
                                                   {"origin", originName(setting.origin)}};
}

std::string Report::text() const {
    return content_->text;
}

std::string Report::json(const Progress& progress) const {
    Json object = content_->object;
    if (const auto residuals = progress.residuals(); !residuals.empty()) object["residuals"] = residuals;
    object["warnings"] = progress.warnings();
    object["seconds"] = Json::object();
    for (const auto& [stage, seconds] : progress.seconds()) object["seconds"][stage] = std::round(seconds * 1e6) / 1e6;
    return worded(object.dump(-1, ' ', false, Json::error_handler_t::replace), asFlag) + "\n";
}

void Report::setDevice(const std::string& device, const Progress& progress) {
    double seconds = 0;
    for (const auto& stage : progress.seconds()) seconds += stage.second;
    set("device", device);
    say(fmt::format("Ran on {} in {:.2f} s.", device, seconds));
}

void Report::setFile(std::string_view key, const std::filesystem::path& file, std::string_view what) {
    set(std::string(key), normalPath(file));
    say(fmt::format("Wrote {}: {}.", file.string(), what));
}

void Report::setForecast(const Forecast& forecast) {
    say(fmt::format("On {} it would take roughly {:.1f} s, {} of memory ({} is available) and {} of disk.",
                    forecast.device, forecast.seconds, byteCountText(forecast.memoryBytes),
                    byteCountText(forecast.availableMemoryBytes), byteCountText(forecast.diskBytes)));
    if (forecast.gpuMemoryBytes > 0)
        say(fmt::format("It would take {} on each GPU.", byteCountText(forecast.gpuMemoryBytes)));
    if (forecast.scratchBytes > 0)
        say(fmt::format("It would keep {} in scratch files.", byteCountText(forecast.scratchBytes)));
    for (const std::string& sentence : forecast.plan) say(sentence);
    set("device", forecast.device);
    set("forecast_seconds", forecast.seconds);
    set("memory_bytes", static_cast<double>(forecast.memoryBytes));
    set("gpu_memory_bytes", static_cast<double>(forecast.gpuMemoryBytes));
    set("scratch_bytes", static_cast<double>(forecast.scratchBytes));
    set("disk_bytes", static_cast<double>(forecast.diskBytes));
    setList("plan", forecast.plan);
}

void Report::setVolume(const std::filesystem::path& file, const Grid& grid, const std::optional<ValueWindow>& window) {
    const Vec3 voxel = grid.voxel;
    const bool cubic = voxel.x == voxel.y && voxel.y == voxel.z;
    std::string what =
        fmt::format("{} voxels of {} mm", shapeText(grid.size),
                    fmt::format(fmt::runtime(cubic ? "{:.6g}" : "{:.6g}x{:.6g}x{:.6g}"), voxel.x, voxel.y, voxel.z));
    if (window) {
        what += ", as " + describeWindow(*window);
        set("clipped_share", window->clipped);
        set("output_window", Numbers{window->low, window->high});
    }
    setFile("output", file, what);
}

void Report::setMeasures(const Measures& measures) {
    for (const auto& [name, value] : describeMeasures(measures)) say(fmt::format("{:<20}{}", name, value));
    Json& object = content_->object;
    const Porosity& found = measures.porosity;
    object["threshold"] = measures.threshold;
    if (!measures.unit.empty()) object["unit"] = measures.unit;
    if (const auto& levels = measures.levels)
        object["levels"] = {{"air", levels->air}, {"material", levels->material}, {"noise", levels->noise}};
    object["smoothing"] = measures.smoothing;
    object["specks"] = measures.specks;
    object["selected_volume"] = found.selectedVolume;
    object["material_volume"] = found.materialVolume;
    object["pore_volume"] = found.poreVolume;
    object["porosity"] = found.porosity();
    object["surface_area"] = found.surfaceArea;
    object["cut_area"] = found.cutArea;
    if (const auto& walls = measures.thickness)
        object["thickness"] = {{"median", walls->median}, {"mean", walls->mean}, {"deviation", walls->deviation},
                               {"least", walls->least},   {"most", walls->most}, {"percentiles", walls->percentiles}};
    object["pores"] = featuresJson(found.pores, false);
    object["particles"] = featuresJson(found.particles, true);
}

void Report::setSteps(const Job& job) {
    for (const VolumeStep& step : volumeSteps())
        if (job.outputs.contains(step.output)) setFile(step.key, job.outputs.at(step.output), step.what);
}

void Report::setOutcome(const Job& job, const FileRun& run, const Outcome& outcome, const Progress& progress) {
    const auto& [resolved, forecast, result, series, unit, original, measures] = outcome;
    setFound(resolved);
    if (forecast) return setForecast(*forecast);
    if (run.resume) {
        set("resumed", static_cast<double>(result.resumed));
        say(result.resumed == 0 ? "There was no checkpoint, so the run started afresh."
                                : fmt::format("Went on from a checkpoint of {} {}.", result.resumed,
                                              finishesByPlanes(resolved) ? "planes" : "iterations"));
    }
    if (const int ranks = run.ranks->inJob().count; ranks > 1) {
        set("ranks", static_cast<double>(ranks));
        say(fmt::format("{} ranks shared the work.", ranks));
    }
    if (!result.residuals.empty())
        say(fmt::format("The residual is {:.6g} after {} iteration{} of {}.", result.residuals.back(),
                        result.residuals.size(), result.residuals.size() == 1 ? "" : "s", resolved.method().name));
    setVolume(series.size() == 1 ? series.front() : job.outputs.at(keys::output), result.grid, result.window);
    if (series.size() > 1) say(fmt::format("That is one of {} times.", series.size()));
    for (const std::filesystem::path& file : series) content_->object["series"].push_back(normalPath(file).string());
    if (unit != "1/mm") set("unit", unit);
    if (measures) setMeasures(*measures);
    setSteps(job);
    setDevice(result.device, progress);
}

}  // namespace tomodesk
