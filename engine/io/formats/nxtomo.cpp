#include <algorithm>
#include <numbers>

#include "engine/core/read_only_storage.hpp"
#include "engine/io/formats/hdf5_file.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

enum ImageKey { alignment = -1, projection = 0, flat = 1, dark = 2, invalid = 3 };

class PickedStorage final : public ReadOnlyStorage {
public:
    PickedStorage(Array all, std::vector<Index> planes) : all_(std::move(all)), planes_(std::move(planes)) {}

    bool decodesWholePlanes() const override { return all_.storage().decodesWholePlanes(); }
    std::optional<Shape> jointBlock() const override { return all_.storage().jointBlock(); }

    void readRows(Index plane, Range rows, float* to) const override {
        tomodesk::readRows(all_, planes_[plane], rows, to);
    }

private:
    Array all_;
    std::vector<Index> planes_;
};

/// Null if there are no `planes`.
Array picked(const Array& all, const std::vector<Index>& planes) {
    if (planes.empty()) return {};
    return {std::make_shared<PickedStorage>(all, planes), {all.shape().columns, all.shape().rows, std::ssize(planes)}};
}

std::vector<std::string> groupsOfClass(const Hdf5File& file, const std::string& parent, std::string_view kind) {
    std::vector<std::string> groups = file.groups(parent);
    std::erase_if(groups, [&](const std::string& group) { return file.attribute(group, "NX_class") != kind; });
    return groups;
}

/// One NXtomo entry of a file.
class Entry {
public:
    Entry(const Hdf5File& file, const std::filesystem::path& path, const std::string& name)
        : file_(file), path_(path), name_(name) {
        instrument_ = member(name, "NXinstrument", "instrument", "");
        detector_ = member(instrument_, "NXdetector", "detector", "image_key");
        sample_ = member(name, "NXsample", "sample", "rotation_angle");
    }

    bool hasImageKeys() const { return file_.has(detector_ + "/image_key"); }

    Scan open(Progress& progress) const {
        const ImageStack images = file_.images(needed(detector_, "data"));
        const std::vector<double> keys = readKeys(images.values.shape().planes);
        const auto planesOf = [&](ImageKey key) {
            std::vector<Index> planes;
            for (Index plane = 0; plane < std::ssize(keys); ++plane)
                if (keys[plane] == static_cast<int>(key)) planes.push_back(plane);
            return planes;
        };
        const std::vector<Index> views = planesOf(projection);
        if (views.empty()) throw InputError("{} holds no projections: no frame has the image key 0", subject(name_));
        Scan scan{.format = "NXtomo",
                  .sampleType = images.type.name(),
                  .frames = picked(images.values, views),
                  .flats = picked(images.values, planesOf(flat)),
                  .darks = picked(images.values, planesOf(dark)),
                  .fullScale = images.type.largest()};
        for (const Index plane : planesOf(flat))
            scan.viewsBeforeFlat.push_back(std::ranges::lower_bound(views, plane) - views.begin());
        readUnlessReplaced(scan.geometry, "angles",
                           [&] { scan.geometry.angles = readAngles(views, std::ssize(keys)); });
        readPixelSize(scan.geometry);
        noteWhatIsLeftOut(views, std::ssize(keys), scan.geometry, progress);
        return scan;
    }

private:
    std::string subject(const std::string& name) const { return fmt::format("{} in {}", name, path_.native()); }

    /// The group of this class, which holds `field` if that is given; else the one of the usual name.
    std::string member(const std::string& parent, std::string_view kind, const char* usualName,
                       const std::string& field) const {
        std::vector<std::string> groups;
        if (file_.has(parent)) groups = groupsOfClass(file_, parent, kind);
        if (!field.empty())
            std::erase_if(groups, [&](const std::string& group) { return !file_.has(group + '/' + field); });
        const auto holdsImages = [&](const std::string& group) {
            try {
                return file_.images(group + "/data").values.shape().planes > 1;
            } catch (const InputError&) {
                return false;
            }
        };
        const std::string usual = parent + '/' + usualName;
        if (groups.empty() || std::ranges::count(groups, usual) > 0) return parent + '/' + usualName;
        // A diode that is read with each frame is a detector too.
        if (kind == "NXdetector" && groups.size() > 1 && std::ranges::count(groups, true, holdsImages) == 1)
            return *std::ranges::find_if(groups, holdsImages);
        if (groups.size() > 1)
            throw InputError("{} has more than one {}: {} and {}", subject(parent), kind, groups[0], groups[1]);
        return groups[0];
    }

    /// Some writers keep a field only in the entry's group "data".
    std::string needed(const std::string& group, const char* field) const {
        for (const std::string& name : {group + '/' + field, name_ + "/data/" + field})
            if (file_.has(name)) return name;
        throw InputError("{} lacks {}/{}, which NXtomo calls for", path_.native(), group, field);
    }

    std::vector<double> readKeys(Index frames) const {
        const auto read = [&](const std::string& name) {
            std::vector<double> keys = file_.numbers(name);
            if (std::ssize(keys) != frames)
                throw InputError("{} holds {} keys, but there are {} frames", subject(name), keys.size(), frames);
            for (const double key : keys)
                if (key != std::floor(key) || key < static_cast<int>(alignment) || key > static_cast<int>(invalid))
                    throw InputError("{} holds {}; image keys run from -1 to 3", subject(name), key);
            return keys;
        };
        std::vector<double> keys = read(needed(detector_, "image_key"));
        if (const std::string name = detector_ + "/image_key_control"; file_.has(name))
            std::ranges::transform(keys, read(name), keys.begin(), [](double key, double control) {
                return control == static_cast<int>(alignment) ? control : key;
            });
        return keys;
    }

    std::string unitOf(const std::string& name) const {
        const std::string unit = file_.attribute(name, "units");
        return lowerCase(unit.empty() ? file_.attribute(name, "unit") : unit);
    }

    std::vector<double> readAngles(const std::vector<Index>& views, Index frames) const {
        const std::string name = needed(sample_, "rotation_angle"), unit = unitOf(name);
        if (!unit.empty() && !unit.starts_with("deg") && unit != "°" && !unit.starts_with("rad"))
            throw InputError("{} has the unit {}; expected degrees or radians", subject(name), excerpt(unit));
        const std::vector<double> stored = file_.numbers(name);
        if (std::ssize(stored) != frames && stored.size() != views.size())
            throw InputError("{} holds {} angles, but there are {} frames, of which {} are projections", subject(name),
                             stored.size(), frames, views.size());
        std::vector<double> angles;
        for (const Index plane : views) {
            const double angle = stored[std::ssize(stored) == frames ? plane : std::ssize(angles)];
            angles.push_back(unit.starts_with("rad") ? angle * 180 / std::numbers::pi : angle);
            if (!std::isfinite(angles.back()))
                throw InputError("{} holds {} for frame {}, counted from 0", subject(name), angle, plane);
        }
        return angles;
    }

    /// In mm; nothing unless the field is there, has a metric unit and is not 0.
    std::optional<double> length(const std::string& name) const {
        if (!file_.has(name)) return std::nullopt;
        const double size = std::abs(millimetresPer(unitOf(name)).value_or(0) * file_.numbers(name).at(0));
        return std::isnormal(size) ? std::optional(size) : std::nullopt;
    }

    /// Behind a lens, the size at the sample is not that of the detector's pixel.
    void readPixelSize(StatedGeometry& geometry) const {
        for (const std::string& group : {sample_, detector_}) {
            const std::string name = group + "/x_pixel_size";
            if (!file_.has(name)) continue;
            geometry.pixelWidth = length(name);
            if (geometry.pixelWidth) {
                geometry.pixelHeight = length(group + "/y_pixel_size").value_or(*geometry.pixelWidth);
                return;
            }
            geometry.doubts.push_back(
                {"pixel-size", fmt::format("{} is not used: it is {}, with the unit {}", subject(name),
                                           file_.numbers(name).at(0), excerpt(unitOf(name)))});
        }
    }

    /// The entry is read as a parallel beam about a fixed, upright axis.
    void noteWhatIsLeftOut(const std::vector<Index>& views, Index frames, StatedGeometry& geometry,
                           Progress& progress) const {
        const auto source = length(member(instrument_, "NXsource", "source", "distance") + "/distance");
        if (const auto detector = length(detector_ + "/distance"); source && detector && *detector > 0.01 * *source)
            geometry.doubts.push_back(
                {"beam", fmt::format("The scan is read as parallel beam. If its distances are those of a cone, give "
                                     "--beam cone --source-axis {:.6g} --source-detector {:.6g}, and the --pixel-size "
                                     "at the detector.",
                                     *source, *source + *detector)});
        if (const std::string name = detector_ + "/x_rotation_axis_pixel_position"; file_.has(name))
            geometry.doubts.push_back(
                {"center",
                 fmt::format("{} is {:.6g}. It is not applied, since writers count it differently; check --center.",
                             subject(name), file_.numbers(name).at(0))});
        for (const char* field : {"/x_translation", "/y_translation", "/z_translation"}) {
            const std::string name = sample_ + field;
            const std::vector<double> places = file_.has(name) ? file_.numbers(name) : std::vector<double>();
            if (std::ssize(places) != frames) continue;
            const auto [least, most] = std::ranges::minmax(views, {}, [&](Index plane) { return places[plane]; });
            const double travel = (places[most] - places[least]) * millimetresPer(unitOf(name)).value_or(1);
            if (travel > 0.5 * geometry.pixelWidth.value_or(0))
                progress.warn(
                    fmt::format("{} changes from {:.6g} to {:.6g} between projections, which is not allowed for.",
                                subject(name), places[least], places[most]));
        }
    }

    const Hdf5File& file_;
    std::filesystem::path path_;
    std::string name_, instrument_, detector_, sample_;
};

}  // namespace

std::optional<Scan> openNxTomo(const Hdf5File& file, const std::filesystem::path& path, Progress& progress) {
    std::vector<std::string> entries;
    for (const std::string& entry : groupsOfClass(file, "", "NXentry")) {
        std::vector<std::string> parts = groupsOfClass(file, entry, "NXsubentry");
        parts.push_back(entry);
        for (const std::string& part : parts)
            if (lowerCase(file.text(part + "/definition")) == "nxtomo") entries.push_back(part);
    }
    // Some beamlines write the image keys, but no definition.
    if (entries.empty())
        for (const std::string& entry : groupsOfClass(file, "", "NXentry"))
            if (Entry(file, path, entry).hasImageKeys()) entries.push_back(entry);
    if (entries.empty()) return std::nullopt;
    if (entries.size() > 1)
        progress.warn(fmt::format("{} holds {} NXtomo entries; took the first, {}", path.native(), entries.size(),
                                  excerpt(entries[0])));
    return Entry(file, path, entries[0]).open(progress);
}

}  // namespace tomodesk
