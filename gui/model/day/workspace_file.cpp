#include "gui/model/day/workspace_file.hpp"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "engine/io/atomic_file.hpp"
#include "engine/io/text_file.hpp"
#include "engine/job/options/words.hpp"
#include "gui/model/text.hpp"

namespace tomodesk::gui {
namespace {

namespace fs = std::filesystem;

constexpr int formatVersion = 1;
constexpr Index maxBytes = Index{16} << 20;
constexpr qsizetype maxItems = 10'000;
constexpr double largest = 1e30;
constexpr const char* versionKey = "tomodesk-workspace";
/// In the order of their enumerations.
const QStringList kinds{"line", "angle", "circle", "box"}, planes{"yz", "xz", "xy", "oblique"},
    modes{"shaded", "maximum", "surface"};

/// A value of the file, which knows its place for messages.
struct Node {
    QJsonValue value;
    std::string place;

    explicit operator bool() const { return !value.isUndefined() && !value.isNull(); }
    Node operator[](const char* key) const {
        expect(value.isObject(), "an object");
        return {value[key], place.empty() ? key : place + "." + key};
    }
    void expect(bool holds, std::string_view what) const {
        if (!holds) throw InputError("\"{}\" must be {}", place, what);
    }
    QString text() const {
        expect(value.isString() && !value.toString().contains(QChar(0)), "a text");
        return value.toString();
    }
    double number(double least = -largest, double most = largest) const {
        expect(value.isDouble() && value.toDouble() >= least && value.toDouble() <= most,
               fmt::format("a number from {:g} to {:g}", least, most));
        return value.toDouble();
    }
    int id() const { return static_cast<int>(number(0, 1e9)); }
    int among(const QStringList& words) const {
        expect(words.contains(value.toString()), "one of " + words.join(", ").toStdString());
        return static_cast<int>(words.indexOf(value.toString()));
    }
    /// An absent list is empty.
    QList<Node> items(qsizetype least = 0, qsizetype most = maxItems) const {
        const QJsonArray array = value.toArray();
        expect((value.isArray() || !*this) && array.size() >= least && array.size() <= most,
               least == most ? fmt::format("a list of {}", most) : fmt::format("a list of {} to {}", least, most));
        QList<Node> nodes;
        for (const QJsonValue item : array) nodes.append({item, fmt::format("{}[{}]", place, nodes.size())});
        return nodes;
    }
    Vec3 vector() const {
        const QList<Node> parts = items(3, 3);
        return {parts[0].number(), parts[1].number(), parts[2].number()};
    }
    Interval interval(double least = -largest, double most = largest) const {
        const QList<Node> ends = items(2, 2);
        const Interval read{ends[0].number(least, most), ends[1].number(least, most)};
        expect(read.width() > 0, "two rising numbers");
        return read;
    }
    fs::path path(const fs::path& folder) const { return (folder / pathFrom(text())).lexically_normal(); }
};

QJsonArray toJson(Vec3 vector) {
    return {vector.x, vector.y, vector.z};
}

QJsonArray toJson(Interval interval) {
    return {interval.low, interval.high};
}

QString toJson(const fs::path& path, const fs::path& folder) {
    const fs::path inside = normalPath(path).lexically_relative(folder);
    const fs::path named = inside.empty() || *inside.begin() == ".." ? normalPath(path) : inside;
    if (pathFrom(pathText(named)) != named) throw InputError("the name {} is not valid UTF-8", path.string());
    return pathText(named);
}

QJsonObject toJson(const Measurement& measurement) {
    QJsonArray points, axes;
    for (const QPointF point : measurement.points) points.append(QJsonArray{point.x(), point.y()});
    for (const Vec3 axis : measurement.axes) axes.append(toJson(axis));
    QJsonObject json{{"name", measurement.name},
                     {"kind", kinds[static_cast<int>(measurement.kind)]},
                     {"plane", planes[static_cast<int>(measurement.pane)]},
                     {"axes", axes},
                     {"level", measurement.level},
                     {"points", points}};
    if (const auto& found = measurement.statistics)
        json["statistics"] = QJsonObject{{"count", static_cast<double>(found->count)},
                                         {"mean", found->mean},
                                         {"deviation", found->deviation},
                                         {"least", found->least},
                                         {"most", found->most}};
    return json;
}

Measurement measurementFrom(const Node& node, const SavedWorkspace::Entry& volume) {
    Measurement read{.kind = static_cast<Measurement::Kind>(node["kind"].among(kinds)),
                     .volume = volume.id,
                     .name = node["name"].text(),
                     .pane = static_cast<Pane>(node["plane"].among(planes)),
                     .level = node["level"].number(-1e9, 1e9),
                     .valueUnit = volume.unit};
    for (int axis = 0; const Node& each : node["axes"].items(3, 3)) {
        read.axes[axis] = each.vector();
        each.expect(std::abs(length(read.axes[axis++]) - 1) < 1e-4, "a direction of length 1");
    }
    for (const Node& each : node["points"].items(read.pointsNeeded(), read.pointsNeeded())) {
        const QList<Node> parts = each.items(2, 2);
        read.points.append({parts[0].number(-1e9, 1e9), parts[1].number(-1e9, 1e9)});
    }
    if (const Node found = node["statistics"])
        read.statistics = {static_cast<Index>(found["count"].number(0, 1e15)), found["mean"].number(),
                           found["deviation"].number(), found["least"].number(), found["most"].number()};
    return read;
}

QJsonObject toJson(const ViewSettings& view) {
    const Rendering& rendering = view.rendering;
    QJsonArray transfer, box;
    for (const auto& [at, opacity, colour] : rendering.transfer)
        transfer.append(QJsonArray{at, opacity, colour.name()});
    for (const Interval kept : rendering.box) box.append(toJson(kept));
    QJsonObject json{{"shown", view.shown},
                     {"colors", colourMaps()[view.colourMap].name},
                     {"render", modes[static_cast<int>(rendering.mode)]},
                     {"transfer", transfer},
                     {"clip", box}};
    if (rendering.level) json["level"] = *rendering.level;
    if (view.crosshair) json["crosshair"] = toJson(*view.crosshair);
    if (view.windows.contains(Scale::slices)) json["window"] = toJson(view.windows.at(Scale::slices));
    return json;
}

ViewSettings viewFrom(const Node& node) {
    QStringList colours;
    for (const ColourMap& map : colourMaps()) colours << map.name;
    ViewSettings view{.shown = node["shown"].id(), .colourMap = node["colors"].among(colours)};
    if (node["crosshair"]) view.crosshair = node["crosshair"].vector();
    if (node["window"]) view.windows[Scale::slices] = node["window"].interval();
    Rendering& rendering = view.rendering;
    rendering.mode = static_cast<Rendering::Mode>(node["render"].among(modes));
    if (node["level"]) rendering.level = node["level"].number(0, 1);
    for (const Node& point : node["transfer"].items()) {
        const QList<Node> parts = point.items(3, 3);
        const double least = rendering.transfer.isEmpty() ? 0 : rendering.transfer.last().at;
        rendering.transfer.append({parts[0].number(least, 1), parts[1].number(0, 1), QColor(parts[2].text())});
        parts[2].expect(rendering.transfer.last().colour.isValid(), "a color");
    }
    for (int axis = 0; const Node& kept : node["clip"].items(3, 3)) rendering.box[axis++] = kept.interval(0, 1);
    return view;
}

SavedWorkspace::Entry entryFrom(const Node& node, const fs::path& folder) {
    SavedWorkspace::Entry entry{node["id"].id(), node["parent"] ? node["parent"].id() : 0, node["name"].text(),
                                node["unit"].text(), node["file"].path(folder)};
    if (node["scan"]) entry.scan = node["scan"].path(folder);
    if (const Node field = node["field"])
        entry.field = {field["radius"].number(0), field["height"].interval(), field["taper"].number(0)};
    const Node shaping = node["shaping"];
    shaping.expect(!shaping || shaping.value.isObject(), "an object");
    for (const QString& name : shaping.value.toObject().keys())
        entry.shaping.setText(option(name.toStdString()), shaping[name.toUtf8().constData()].text().toStdString());
    return entry;
}

SavedWorkspace workspaceFrom(const std::string& text, const fs::path& folder) {
    QJsonParseError error;
    const Node root{QJsonDocument::fromJson(QByteArray::fromStdString(text), &error).object()};
    if (error.error != QJsonParseError::NoError)
        throw InputError("it is not valid JSON: {} at byte {}", error.errorString().toStdString(), error.offset);
    if (!root[versionKey]) throw InputError("it is not a tomodesk workspace: it has no \"{}\" key", versionKey);
    if (const double version = root[versionKey].number(1); version != formatVersion)
        throw InputError(
            "it is a workspace of version {:g}, and this tomodesk reads up to version {}; use a newer "
            "tomodesk",
            version, formatVersion);
    SavedWorkspace workspace{.view = viewFrom(root["view"])};
    if (root["job"]) workspace.job = root["job"].path(folder);
    for (const Node& scan : root["queue"].items()) workspace.queue << scan.path(folder);
    QSet<int> ids{0};
    for (const Node& node : root["volumes"].items()) {
        const SavedWorkspace::Entry entry = entryFrom(node, folder);
        node["id"].expect(!ids.contains(entry.id), "a number above 0 that no other volume has");
        node["parent"].expect(ids.contains(entry.parent), "the id of an earlier volume");
        ids << entry.id;
        workspace.volumes << entry;
        for (const Node& each : node["measurements"].items()) workspace.measurements << measurementFrom(each, entry);
    }
    return workspace;
}

QJsonObject toJson(const SavedWorkspace::Entry& entry, const SavedWorkspace& workspace, const fs::path& folder) {
    QJsonObject json{
        {"id", entry.id}, {"name", entry.name}, {"unit", entry.unit}, {"file", toJson(entry.file, folder)}};
    if (std::ranges::count(workspace.volumes, entry.parent, &SavedWorkspace::Entry::id) > 0)
        json["parent"] = entry.parent;
    if (!entry.scan.empty()) json["scan"] = toJson(entry.scan, folder);
    if (const auto& field = entry.field)
        json["field"] =
            QJsonObject{{"radius", field->radius}, {"height", toJson(field->height)}, {"taper", field->taper}};
    QJsonObject shaping;
    for (const auto& [option, value] : entry.shaping.values())
        shaping[qt(option->name)] = qt(formatValue(option, value));
    if (!shaping.isEmpty()) json["shaping"] = shaping;
    QJsonArray measurements;
    for (const Measurement& each : workspace.measurements)
        if (each.volume == entry.id && each.points.size() == each.pointsNeeded()) measurements.append(toJson(each));
    json["measurements"] = measurements;
    return json;
}

}  // namespace

bool isWorkspaceFile(const fs::path& path) {
    return hasExtension(path, workspaceExtension);
}

SavedWorkspace loadWorkspace(const fs::path& file) {
    const std::string text = readTextFile(file, maxBytes);
    try {
        return workspaceFrom(text, (fs::is_symlink(file) ? fs::canonical(file) : normalPath(file)).parent_path());
    } catch (const InputError& error) {
        throw InputError("{}: {}", file.string(), error.what());
    }
}

void saveWorkspace(const SavedWorkspace& workspace, const fs::path& file) {
    const fs::path folder = normalPath(file).parent_path();
    QJsonArray volumes, queue;
    for (const SavedWorkspace::Entry& entry : workspace.volumes) volumes.append(toJson(entry, workspace, folder));
    for (const fs::path& scan : workspace.queue) queue.append(toJson(scan, folder));
    QJsonObject root{
        {versionKey, formatVersion}, {"volumes", volumes}, {"queue", queue}, {"view", toJson(workspace.view)}};
    if (!workspace.job.empty()) root["job"] = toJson(workspace.job, folder);
    const std::string text = QJsonDocument(root).toJson().toStdString();
    // What could not be opened again must not replace a file that can.
    if (std::ssize(text) > maxBytes) throw InputError("a workspace holds at most {} MiB of text", maxBytes >> 20);
    workspaceFrom(text, folder);
    writeFile(file, text, true);
}

}  // namespace tomodesk::gui
