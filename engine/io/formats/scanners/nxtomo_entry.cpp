#include "engine/io/formats/scanners/nxtomo_entry.hpp"

#include <algorithm>

#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr double alignmentKey = -1, viewKey = 0, flatKey = 1, darkKey = 2, invalidKey = 3;

std::vector<std::string> groupsOfClass(const Hdf5File& file, const std::string& parent, std::string_view kind) {
    std::vector<std::string> groups = file.groups(parent);
    std::erase_if(groups, [&](const std::string& group) { return file.attribute(group, "NX_class") != kind; });
    return groups;
}

std::vector<double> readKeys(const Hdf5File& file, const std::string& name, Index frames) {
    std::vector<double> keys = file.numbers(name);
    if (std::ssize(keys) != frames)
        throw InputError("{} holds {} keys, but there are {} frames", file.subject(name), keys.size(), frames);
    for (const double key : keys)
        if (key != std::floor(key) || key < alignmentKey || key > invalidKey)
            throw InputError("{} holds {}; image keys run from -1 to 3", file.subject(name), key);
    return keys;
}

}  // namespace

NxTomoEntry::NxTomoEntry(const Hdf5File& holder, std::string group)
    : file(holder),
      name(std::move(group)),
      instrument(member(name, "NXinstrument", "instrument", "")),
      detector(member(instrument, "NXdetector", "detector", "image_key")),
      sample(member(name, "NXsample", "sample", "rotation_angle")) {}

std::optional<NxTomoEntry> NxTomoEntry::find(const Hdf5File& file, Progress& progress) {
    const std::vector<std::string> all = groupsOfClass(file, "", "NXentry");
    std::vector<std::string> entries;
    for (const std::string& entry : all) {
        std::vector<std::string> parts = groupsOfClass(file, entry, "NXsubentry");
        parts.push_back(entry);
        for (const std::string& part : parts)
            if (lowerCase(file.text(part + "/definition")) == "nxtomo") entries.push_back(part);
    }
    // Some beamlines write the image keys, but no definition.
    if (entries.empty())
        for (const std::string& entry : all)
            if (file.has(NxTomoEntry(file, entry).detector + "/image_key")) entries.push_back(entry);
    if (entries.empty()) return std::nullopt;
    if (entries.size() > 1)
        progress.warn(fmt::format("{} holds {} NXtomo entries; took the first, {}", file.path().native(),
                                  entries.size(), excerpt(entries[0])));
    return NxTomoEntry(file, entries[0]);
}

std::string NxTomoEntry::member(const std::string& parent, std::string_view kind, const char* usualName,
                                const std::string& field) const {
    std::vector<std::string> groups;
    if (file.has(parent)) groups = groupsOfClass(file, parent, kind);
    if (!field.empty()) std::erase_if(groups, [&](const std::string& group) { return !file.has(group + '/' + field); });
    const auto holdsImages = [&](const std::string& group) {
        try {
            return file.images(group + "/data").values.shape().planes > 1;
        } catch (const InputError&) {
            return false;
        }
    };
    std::string usual = parent + '/' + usualName;
    if (groups.empty() || std::ranges::count(groups, usual) > 0) return usual;
    // A diode that is read with each frame is a detector too.
    if (kind == "NXdetector" && groups.size() > 1 && std::ranges::count(groups, true, holdsImages) == 1)
        return *std::ranges::find_if(groups, holdsImages);
    if (groups.size() > 1)
        throw InputError("{} has more than one {}: {} and {}", file.subject(parent), kind, groups[0], groups[1]);
    return groups[0];
}

std::string NxTomoEntry::needed(const std::string& group, const char* field) const {
    // Some writers keep a field only in the entry's group "data".
    for (const std::string& place : {group + '/' + field, name + "/data/" + field})
        if (file.has(place)) return place;
    throw InputError("{} lacks {}/{}, which NXtomo calls for", file.path().native(), group, field);
}

void NxTomoEntry::sortFrames(Index count) {
    frames = count;
    const std::vector<double> keys = readKeys(file, needed(detector, "image_key"), frames);
    const std::string control = detector + "/image_key_control";
    const std::vector<double> controls = file.has(control) ? readKeys(file, control, frames) : keys;
    for (Index frame = 0; frame < frames; ++frame) {
        if (controls[frame] == alignmentKey) continue;
        if (keys[frame] == viewKey) views.push_back(frame);
        if (keys[frame] == flatKey) flats.push_back(frame);
        if (keys[frame] == darkKey) darks.push_back(frame);
    }
}

}  // namespace tomodesk
