// Finding the scan among all that a folder holds.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/io/formats/folder_contents.hpp"
#include "engine/io/formats/hdf5/hdf5_file.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/scan_formats.hpp"
#include "engine/io/formats/scanners/scanner_scan.hpp"
#include "engine/io/own_output.hpp"
#include "engine/io/segments.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using Trust = NameMeaning::Trust;
using Role = FileFormat::Role;

/// A shorter series may be a few pictures.
constexpr std::size_t fewImages = 10;

/// Empty if there is none to go by. Each reconstruction by the maker's program leaves a copy with a longer name.
std::string chooseSettings(const fs::path& folder, const Names& files, Progress& progress) {
    Names all = those(
        files, [&](const std::string& name) { return isSettingsName(name) && isConfirmed(folder / name, Role::scan); });
    if (all.empty()) return "";
    std::ranges::stable_sort(all, {}, [](const std::string& name) { return name.size(); });
    Names usable;
    std::set<Names> scans;
    for (const std::string& name : all) {
        const Names own = scannerFrameNames(folder / name);
        if (!own.empty() && scans.insert(own).second) usable.push_back(name);
    }
    if (usable.size() > 1) throw severalScans(folder, usable);
    if (usable.empty() && imagesAmong(folder, withoutOwnOutputs(folder, files, progress)).size() > 1) {
        progress.warn(fmt::format("{} is not used: the images beside it are not named as its frames",
                                  (folder / all[0]).native()));
        return "";
    }
    const std::string chosen = usable.empty() ? all[0] : usable[0];
    if (all.size() > 1)
        progress.warn(fmt::format("{} holds several settings files: {}; took {}", folder.native(), brief(all), chosen));
    return chosen;
}

class FolderSearch {
public:
    FolderSearch(const fs::path& folder, const FolderListing& listing, Progress& progress, const ScanReading& reading)
        : folder_(folder),
          top_(folder, listing.files, progress, reading),
          subfolders_(listing.folders),
          progress_(progress),
          reading_(reading) {}

    StoredScan open() const {
        const Series& series = top_.leading;
        const bool named = !series.empty() && meaningOf(series[0]).trust != Trust::none;
        if (series.size() >= fewImages && !named) return openFramesOf(top_, series);
        if (const std::string name = reading_.raw ? "" : chooseContainer(); !name.empty()) return openContainer(name);

        const Names lone = loneCandidates();
        const bool loneIsData = !lone.empty() && !isPicture(lone[0]);
        const bool seriesIsWeak = series.empty() || named || isPicture(series[0]);
        if (const std::string inner = chooseSubfolder(/*byNameOnly=*/loneIsData || !seriesIsWeak); !inner.empty()) {
            const FolderContents contents(folder_ / inner, listFolder(folder_ / inner).files, progress_, reading_);
            const double rival = series.empty() ? 0 : weightAsFrames(series.size(), meaningOf(series[0]));
            const Series frames = contents.series.size() == 1 ? contents.series[0] : contents.leading;
            if (static_cast<double>(frames.size()) > rival) return openFramesOf(contents, frames, inner);
        }
        const bool loneWins = series.empty() ? !lone.empty()
                              : named        ? loneIsData && isStack(lone[0])
                                             : loneIsData && seriesIsWeak && isImageName(lone[0]);
        if (loneWins && lone.size() > 1) throw severalScans(folder_, lone);
        if (loneWins)
            return isImageName(lone[0]) || isRawName(lone[0]) || isDicom(folder_ / lone[0]) ? openFramesOf(top_, lone)
                                                                                            : openContainer(lone[0]);
        if (!series.empty()) return openFramesOf(top_, series);
        // Flats alone may be looked at too.
        if (!top_.series.empty()) return openFramesOf(top_, chooseFrames(folder_, top_.series, progress_), "", false);
        if (reading_.raw)
            throw OptionError(keys::raw, "{} holds no files that end in {}", folder_.native(),
                              fmt::join(formatNamed(".raw")->extensions, ", "));
        if (const Names stacks = top_.stacks(); stacks.size() == 1)
            return openScan(folder_ / stacks[0], progress_, reading_);
        if (std::ranges::any_of(top_.files, isRawName))
            throw InputError("{} holds files with no header; state their layout with {} and {}", folder_.native(),
                             keys::raw, keys::rawSize);
        throw noImagesIn(folder_);
    }

private:
    /// A file that is a whole scan, or that leads to one; empty if there is none. A NeXus file comes before the HDF5
    /// files that hold its frames, and a Zeiss scan before those that measured its drift.
    std::string chooseContainer() const {
        const auto having = [&](Role role) {
            return those(top_.files, [&](const std::string& name) {
                return !isImageName(name) && !isSettingsName(name) && !isSurelyReference(name) &&
                       isConfirmed(folder_ / name, role);
            });
        };
        Names found = having(Role::scan);
        if (found.empty()) found = having(Role::container);
        if (found.size() > 1) throw severalScans(folder_, found);
        return found.empty() ? "" : found[0];
    }

    /// Pictures that an earlier release or another program made have no mark.
    bool isPicture(const std::string& name) const {
        if (!isImageName(name)) return false;
        try {
            Progress quiet({}, &progress_);
            const ImageStack image = openImageFile(folder_ / name, quiet);
            const bool forScreen = image.savedAsColors || !image.format.starts_with("TIFF");
            return image.twoDimensional && (isPreview(name) || (image.type.bytes == 1 && forScreen));
        } catch (const InputError&) {
            return false;
        }
    }

    ImageStack openFiles(const fs::path& folder, const Names& names, Progress& progress) const {
        return reading_.raw ? openRawFiles(folder, names, *reading_.raw, progress)
                            : openImageFiles(folder, names, progress);
    }

    bool isStack(const std::string& name) const {
        Progress quiet({}, &progress_);
        return (reading_.raw ? isRawName(name) : isImageName(name)) &&
               openFiles(folder_, {name}, quiet).values.shape().planes > 1;
    }

    /// The single files that may be the scan: images, else stacks of other formats, else pictures.
    Names loneCandidates() const {
        Names images;
        for (const Series& series : top_.series)
            if (series.size() == 1) images.push_back(series[0]);
        const auto withoutReferences = [](const Names& names) {
            const std::vector<NameMeaning> meanings = meaningsAmong(names);
            Names plain, named;
            for (std::size_t i = 0; i < names.size(); ++i)
                if (meanings[i].trust != Trust::sure)
                    (meanings[i].trust == Trust::likely ? named : plain).push_back(names[i]);
            return plain.empty() ? named : plain;
        };
        images = withoutReferences(images);
        if (Names data = those(images, [&](const std::string& name) { return !isPicture(name); }); !data.empty())
            return data;
        if (reading_.raw) return {};
        const Names stacks = withoutReferences(top_.stacks());
        const bool usable = std::ranges::any_of(stacks, [&](const std::string& name) {
            return !isHdf5Name(name) ||
                   std::ranges::any_of(Hdf5File(folder_ / name, reading_.cacheBytes).imageDatasets(),
                                       &Hdf5File::Listed::isStack);
        });
        return usable ? stacks : images;
    }

    /// The subfolders that are not named for anything but frames.
    Names frameFolders() const {
        const std::vector<NameMeaning> meanings = meaningsAmong(subfolders_);
        Names found;
        for (std::size_t i = 0; i < subfolders_.size(); ++i)
            if (meanings[i].trust < Trust::likely && !isNamedForResults(subfolders_[i]) && !isPreview(subfolders_[i]))
                found.push_back(subfolders_[i]);
        return found;
    }

    /// The subfolder of the frames; empty if there is none.
    std::string chooseSubfolder(bool byNameOnly) const {
        const Names all = frameFolders();
        const std::string chosen = fullestOf(those(all, isNamedForFrames), 1);
        return !chosen.empty() || byNameOnly ? chosen : fullestOf(those(all, std::not_fn(isNamedForFrames)), 2);
    }

    /// Whether the subfolder `home` is the only scan in this folder.
    bool holdsOnly(const std::string& home) const {
        try {
            const auto holdsStack = [&] {
                const Names lone = loneCandidates();
                return !chooseContainer().empty() || std::ranges::any_of(lone, [&](const std::string& name) {
                    return meaningOf(name).trust == Trust::none && (!isImageName(name) || isStack(name));
                });
            };
            const bool holdsSeries =
                top_.leading.size() >= fewImages && meaningOf(top_.leading[0]).trust == Trust::none;
            return !holdsSeries && fullestOf(frameFolders(), 1) == home && (isNamedForFrames(home) || !holdsStack());
        } catch (const InputError&) {
            return false;
        }
    }

    /// Offers the flats and darks that lie beside this folder, unless they may be those of another scan.
    void addReferencesAbove(StoredScan& scan, const Names& frames) const {
        const fs::path place = (absolute(folder_) / "").lexically_normal().parent_path(), parent = place.parent_path();
        const std::string home = place.filename();
        if (std::error_code absent;
            home.empty() || !equivalent(place, folder_, absent) || isNamedForReferences(home, {}))
            return;
        const FolderListing beside = listingOf(parent);
        const auto tiedBy = [&](Tie tie) {
            const auto isTied = [&](const std::string& name) { return name != home && tieOf(name, home) == tie; };
            return FolderListing{those(those(beside.files, formatNamed), isTied), those(beside.folders, isTied)};
        };
        const auto offer = [&](const FolderListing& offered) {
            const FolderSearch above(parent, offered, progress_, reading_);
            std::vector<Series> others = above.top_.series;
            const std::size_t earlier = scan.geometry.doubts.size();
            above.addReferences(scan, inside(home, frames), others);
            // Those that don't fit are not this scan's.
            for (StatedGeometry::Doubt& doubt : std::span(scan.geometry.doubts).subspan(earlier))
                if (std::exchange(doubt.fatal, false)) doubt.warning += ", so it is not used.";
        };
        const FolderListing named = tiedBy(Tie::named), loose = tiedBy(Tie::loose);
        // "rock_after_flats" are not those of "rock" if there is a "rock_after".
        const auto isUncontested = [&](const std::string& name) {
            return std::ranges::none_of(beside.folders, [&](const std::string& other) {
                return other != home && tieOf(name, other) == Tie::named && !isNamedForReferences(other, {});
            });
        };
        offer({those(named.files, isUncontested), those(named.folders, isUncontested)});
        if ((scan.flats && scan.darks) || (loose.files.empty() && loose.folders.empty())) return;
        if (FolderSearch(parent, beside, progress_, reading_).holdsOnly(home)) return offer(loose);
        Names all = loose.folders;
        all.insert(all.end(), loose.files.begin(), loose.files.end());
        const Names flats = those(those(all, isSurelyReference), std::bind_front(isNamedFor, keys::flat));
        if (scan.flats || flats.empty()) return;
        scan.geometry.doubts.push_back(
            {keys::flat, fmt::format("{} holds other scans too, so the flats there are not used: {}. If they are this "
                                     "scan's, give {}, and {} for any darks.",
                                     parent.native(), brief(flats), keys::flat, keys::dark)});
    }

    /// Throws InputError if another holds nearly as many images.
    std::string fullestOf(const Names& subfolders, std::size_t leastImages) const {
        std::vector<std::pair<std::size_t, std::string>> counted;
        for (const std::string& name : subfolders) {
            progress_.checkpoint();
            const std::size_t count = framesAmong(folder_ / name, listingOf(name).files, reading_).size();
            if (count >= leastImages && !isOwnOutput(folder_ / name)) counted.emplace_back(count, name);
        }
        if (counted.empty()) return "";
        const auto [most, fullest] = std::ranges::max(counted);
        Names rivals;
        for (const auto& [count, name] : counted)
            if (fewImages * count > most) rivals.push_back(name);
        if (rivals.size() > 1) throw severalScans(folder_, rivals);
        return fullest;
    }

    /// A subfolder that is not ours to read, such as lost+found, holds nothing.
    FolderListing listingOf(const fs::path& subfolder) const {
        try {
            return listFolder(folder_ / subfolder);
        } catch (const InputError&) {
            return {};
        }
    }

    /// The subfolders that are named for flats, darks or calibration, and those in them, as "flats/before" is.
    Names referenceFolders(const Words& sample, const std::string& home) const {
        Names found;
        for (const std::string& name : subfolders_) {
            if (!isNamedForReferences(name, sample) || name == home) continue;
            found.push_back(name);
            // Not "flats/old", which the folder's name alone would make flats.
            for (const std::string& inner : listingOf(name).folders)
                if (const NameMeaning meaning = meaningOf(inner, sample);
                    meaning.trust >= Trust::likely || meaning.moment != NameMeaning::Moment::unknown)
                    found.push_back(fs::path(name) / inner);
        }
        return found;
    }

    /// Offers the `others`, and what lies in files and subfolders of their own, as flats and darks.
    void addReferences(StoredScan& scan, const Names& frames, std::vector<Series>& others) const {
        const Words sample = wordsOf(frames[0]);
        std::vector<Series> stacks;
        for (const std::string& name : top_.stacks())
            if (name != frames[0]) stacks.push_back({name});
        for (const std::string& name : referenceFolders(sample, fs::path(frames[0]).parent_path())) {
            const Names files = withoutOwnOutputs(folder_ / name, listingOf(name).files, progress_);
            for (const Series& series : groupIntoSeries(framesAmong(folder_ / name, files, reading_)))
                others.push_back(inside(name, series));
            for (const Series& series : groupIntoSeries(stacksAmong(files))) stacks.push_back(inside(name, series));
        }
        addNamedReferences(scan, folder_, frames, others,
                           [&](const Names& names) { return openFiles(folder_, names, progress_); });
        addNamedReferences(scan, folder_, frames, stacks, [&](const Names& names) {
            const OptionId option =
                meaningOf(names[0], sample).role == NameMeaning::Role::dark ? keys::dark : keys::flat;
            std::vector<ImageStack> parts;
            for (const std::string& name : names)
                parts.push_back(openReferenceStack(folder_ / name, option, progress_, reading_));
            return joinedStacks(folder_, names, parts);
        });
    }

    StoredScan openContainer(const std::string& name) const {
        StoredScan scan = openScan(folder_ / name, progress_, reading_);
        std::vector<Series> others = top_.series;
        if (!scan.flats && !scan.airLevel && !scan.geometry.lineIntegrals) addReferences(scan, {name}, others);
        return scan;
    }

    /// `contents` are those of the folder itself, or of its subfolder `inner`.
    StoredScan openFramesOf(const FolderContents& contents, const Series& frames, const std::string& inner = "",
                            bool withReferences = true) const {
        Names ordered = reading_.raw ? orderFrames(contents.folder, frames, progress_) : frames;
        const ImageStack images = reading_.raw ? openFiles(contents.folder, ordered, progress_)
                                               : openFrames(contents.folder, ordered, progress_);
        StoredScan scan = scanOfImages(inViewOrder(images, contents.folder, reading_));
        if (!withReferences) return scan;
        std::vector<Series> others;
        for (const Series& series : contents.series)
            if (series != frames) others.push_back(inside(inner, series));
        if (!inner.empty()) others.insert(others.end(), top_.series.begin(), top_.series.end());
        addReferences(scan, inside(inner, ordered), others);
        if (inner.empty() && !(scan.flats && scan.darks)) addReferencesAbove(scan, ordered);

        std::erase_if(others, [&](const Series& series) {
            const fs::path home = fs::path(series[0]).parent_path();
            return !home.empty() && home != inner;
        });
        if (frames.size() > 1 && inner.empty())
            leaveOut(folder_, frames, others, progress_);
        else if (!others.empty())
            progress_.warn(fmt::format("{} holds several series of images; took {} and left out {}", folder_.native(),
                                       brief(inside(inner, ordered)), describeSeries(others)));
        if (!contents.previews.empty())
            progress_.warn(fmt::format("Left out as previews: {}", brief(contents.previews)));
        return scan;
    }

    fs::path folder_;
    FolderContents top_;
    Names subfolders_;
    Progress& progress_;
    const ScanReading& reading_;
};

}  // namespace

StoredScan openScanFolder(const fs::path& folder, Progress& progress, const ScanReading& reading) {
    const FolderListing listing = listFolder(folder);
    if (const std::string settings = reading.raw ? "" : chooseSettings(folder, listing.files, progress);
        !settings.empty())
        return openScan(folder / settings, progress, reading);
    return FolderSearch(folder, listing, progress, reading).open();
}

}  // namespace tomodesk
