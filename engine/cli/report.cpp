#include "engine/cli/report.hpp"

#include <nlohmann/json.hpp>

#include "engine/arguments/arguments.hpp"
#include "engine/cli/terminal.hpp"
#include "engine/job/volume_output.hpp"

namespace tomodesk {
namespace {

using Json = nlohmann::ordered_json;

Json jsonOf(double number) {
    return number == std::floor(number) && std::abs(number) < 1e15 ? Json(static_cast<Index>(number)) : Json(number);
}

Json jsonOf(const Numbers& numbers) {
    Json list = Json::array();
    for (const double number : numbers) list.push_back(jsonOf(number));
    return list;
}

Json jsonOf(const std::string& text) {
    return text;
}

Json jsonOf(const InMemory& held) {
    return sourceName(held);
}

Json valueJson(const Value& value) {
    return std::visit([](const auto& held) { return jsonOf(held); }, value);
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

}  // namespace tomodesk
