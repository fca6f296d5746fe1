#include "engine/io/volume_draft.hpp"

#include <algorithm>

#include "engine/core/in_order.hpp"
#include "engine/io/atomic_file.hpp"
#include "engine/io/bytes/output_folder.hpp"
#include "engine/io/words.hpp"
#include "engine/io/writers/output_format.hpp"
#include "engine/io/writers/reduction.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

/// With the type that its format holds.
VolumeOutput asStored(VolumeOutput output) {
    const std::optional<OutputType> only = outputFormatOf(output.path).onlyType;
    if (only && output.type != OutputType::float32 && output.type != only)
        throw InputError("can't write {} as {}: its format holds {}", output.path.native(),
                         sampleTypeOf(output.type).name(), sampleTypeOf(*only).name());
    output.type = only.value_or(output.type);
    return output;
}

/// Then the values wait as floats, in a file of their own or in memory.
bool findsWindow(const VolumeOutput& output) {
    return output.type != OutputType::float32 && !output.window;
}

double voxelCount(Shape size) {
    return 1.0 * size.columns * size.rows * size.planes;
}

std::vector<VoxelLayout> levelsOf(const VolumeOutput& output, const fs::path& root, Shape size,
                                  const SampleType& type) {
    const OutputFormat& format = outputFormatOf(output.path);
    if (output.times == 0) return format.levels(root, size, type);
    if (format.series == nullptr)
        throw InputError(
            "can't write a time series to {}: put {{time}} in the name, or use .h5, .zarr, .tif, .nii or .nrrd",
            output.path.native());
    return format.series(root, size, output.times, type);
}

/// An upper bound.
double finishedBytes(const VolumeOutput& output, Shape size) {
    constexpr double metadataBytes = 20480, diskBlock = 4096, longestEscape = 6;
    const double recordBytes = longestEscape * output.job.size();
    double bytes = metadataBytes + recordBytes + 1.0 * tiffDirectoryBytes * size.planes;
    const OutputFormat& format = outputFormatOf(output.path);
    const bool sliced = format.belongs == isSlice || format.belongs == isDicomSlice;
    for (const VoxelLayout& level : levelsOf(output, {}, size, sampleTypeOf(output.type)))
        bytes += voxelCount(level.chunks()) * (voxelCount(level.chunk) * level.type.bytes + diskBlock +
                                               (sliced ? diskBlock + output.job.size() : 0));
    return bytes;
}

/// In lower case; empty for a folder of slices.
std::string extensionOf(const fs::path& output) {
    if (outputFormatOf(output).belongs == isSlice) return "";
    const std::string name = lowerCase((output.has_filename() ? output : output.parent_path()).native());
    return name.substr(name.rfind('.'));
}

/// Another release may finish a draft.
std::string withoutProgram(std::string identity) {
    constexpr std::string_view key = R"("program":")";
    if (const std::size_t at = identity.find(key); at != std::string::npos)
        identity.erase(at, identity.find('"', at + key.size()) - at);
    return identity;
}

void checkReplaceable(const VolumeOutput& output) {
    if (const auto belongs = outputFormatOf(output.path).belongs)
        checkReplaceableFolder(output.path, output.overwrite, belongs);
    else
        checkReplaceableFile(output.path, output.overwrite);
    const fs::path companion = companionOf(output.path);
    if (companion.empty()) return;
    // Alone it is no earlier result, and the user has not named it.
    if (std::error_code absent; exists(companion, absent) && !exists(output.path, absent))
        throw InputError("can't write {}: it needs the name {}, which is taken", output.path.native(),
                         companion.native());
    checkReplaceableFile(companion, output.overwrite);
}

}  // namespace

struct VolumeDraft::State {
    State(const VolumeOutput& wanted, const Grid& placed, const fs::path& given)
        : output(asStored(wanted)), grid(placed), format(outputFormatOf(wanted.path)), window(wanted.window) {
        if (given.empty()) hidden.emplace(output.path);
        folder = hidden ? hidden->path() : absolute(given);
    }

    fs::path file(std::string_view part) const { return folder / fmt::format("{}{}", draftPrefix, part); }
    fs::path root() const { return file("volume"); }

    /// Where `values` lies: in the volume's levels, or among the floats.
    std::vector<VoxelLayout> layouts(bool ofFloats, Index offset) const {
        if (ofFloats) return oneFile(file("floats"), grid.size, {});
        std::vector<VoxelLayout> all = levelsOf(output, root(), grid.size, header().type);
        for (VoxelLayout& level : all) level.offset = offset;
        return all;
    }
    std::vector<Array> open(const std::vector<VoxelLayout>& layouts) const {
        std::vector<Array> arrays;
        arrays.reserve(layouts.size());
        for (const VoxelLayout& each : layouts)
            arrays.emplace_back(std::make_shared<StoredVoxels>(each, output.path), each.size);
        return arrays;
    }

    VolumeHeader header() const {
        VolumeOutput settled = output;
        settled.window = window;
        return volumeHeader(settled, grid);
    }
    /// All that decides where a value is stored and what it means, and then a space.
    std::string identity() const {
        VolumeOutput plain{.type = findsWindow(output) ? OutputType::float32 : output.type, .window = output.window};
        return fmt::format("tomodesk-draft 1 {} {} {}x{}x{} {} ", extensionOf(output.path),
                           sampleTypeOf(output.type).name(), grid.size.columns, grid.size.rows, grid.size.planes,
                           volumeHeader(plain, grid).record);
    }

    void removeFiles() const {
        for (const char* part : {"index", "next", "volume", "floats", "derived"}) removeUnfinished(file(part));
    }
    /// Returns the offset of the voxels.
    Index reserve() const {
        if (!findsWindow(output)) return format.layOut(root(), header(), output.path);
        reserveFile(file("floats"), "", grid.size.bytes(), output.path);
        reserveFile(root(), "", static_cast<Index>(finishedBytes(output, grid.size)), output.path);
        return 0;
    }
    /// Takes up the files that `reserve` made.
    void openValues(Index offset) {
        levels = open(layouts(findsWindow(output), offset));
        if (findsWindow(output)) waitIn(levels[0]);
    }
    void waitIn(Array floats) {
        waiting = std::make_shared<RangeWatcher>(std::move(floats));
        levels = {Array(waiting, grid.size)};
    }
    /// Finds the window, and lays the volume out in the place of the file that held its room.
    std::vector<Array> layOutIntegers(Progress& progress) {
        window = waiting->window(progress);
        removeUnfinished(root());
        return open(layouts(false, format.layOut(root(), header(), output.path)));
    }
    /// Fills the pyramid, and the first level too if the floats wait.
    void fill(const std::vector<Array>& all, Progress& progress) const {
        if (waiting && all.size() == 1) copyInOrder(waiting->values(), all[0], progress);
        const std::vector<VoxelLayout> stored = layouts(false, 0);
        double done = 0;
        for (std::size_t level = 0; level + 1 < all.size(); ++level) {
            const double from = std::exchange(done, done + 0.875 * (1 - done));
            const Progress::Part part(progress, from, done);
            const bool converts = waiting && level == 0;
            halve(converts ? waiting->values() : all[level], converts ? all[0] : Array(), stored[level].chunk.rows,
                  all[level + 1], progress);
        }
    }
    void derive(const Array& values, Progress& progress) const {
        removeUnfinished(file("derived"));
        format.derived.write(file("derived"), {root(), output.path, values, header()}, progress);
    }
    /// The parts of the draft that are kept, each with its final name. The output's own comes last.
    std::vector<std::pair<fs::path, fs::path>> moves() const {
        if (format.derived.files == nullptr) return {{root(), output.path}};
        const auto [voxels, derived] = format.derived.files(output.path);
        if (voxels.empty()) return {{file("derived"), derived}};
        if (voxels == output.path) return {{file("derived"), derived}, {root(), voxels}};
        return {{root(), voxels}, {file("derived"), derived}};
    }

    VolumeOutput output;
    Grid grid;
    const OutputFormat& format;
    std::optional<ValueWindow> window;
    std::optional<HiddenFolder> hidden;
    fs::path folder;
    /// The first is `values`.
    std::vector<Array> levels;
    /// The storage of `values`, if they wait for the window.
    std::shared_ptr<RangeWatcher> waiting;
    /// While they wait in memory: their file, and how many planes it has.
    Array flushed;
    Index flushedPlanes = 0;
    std::mutex flushing;
    /// Names and headers need it only once.
    bool layoutFlushed = false;
};

VolumeDraft::VolumeDraft(std::unique_ptr<State> state) : state_(std::move(state)) {}
VolumeDraft::VolumeDraft(VolumeDraft&&) noexcept = default;
VolumeDraft& VolumeDraft::operator=(VolumeDraft&&) noexcept = default;
VolumeDraft::~VolumeDraft() = default;

VolumeDraft VolumeDraft::create(const VolumeOutput& output, const Grid& grid, const fs::path& folder) {
    require(std::min({grid.size.columns, grid.size.rows, grid.size.planes}) > 0, "the grid has voxels");
    if (!folder.empty()) State(output, grid, folder).removeFiles();
    checkVolumeOutput(output, grid.size);
    auto state = std::make_unique<State>(output, grid, folder);
    if (!state->format.turns && grid.axes != Grid().axes)
        throw InputError(
            "can't write {}: its format can't record the direction of a turned grid; use .mha, .nrrd, .nii or .h5",
            output.path.native());
    try {
        const Index offset = state->reserve();
        state->openValues(offset);
        const std::string index = state->identity() + std::to_string(offset);
        if (!folder.empty()) {
            // The file appears whole, and last.
            reserveFile(state->file("next"), index, std::ssize(index), output.path);
            checkWritten(std::rename(state->file("next").c_str(), state->file("index").c_str()) == 0, output.path);
        }
    } catch (...) {
        state->removeFiles();
        throw;
    }
    return VolumeDraft(std::move(state));
}

VolumeDraft VolumeDraft::reopen(const VolumeOutput& output, const Grid& grid, const fs::path& folder) {
    require(!folder.empty(), "the draft has a folder");
    auto state = std::make_unique<State>(output, grid, folder);
    try {
        constexpr Index mostBytes = 1 << 16;
        const std::string identity = withoutProgram(state->identity());
        const std::string index = withoutProgram(InputFile(state->file("index")).text(0, mostBytes));
        const auto offset = index.starts_with(identity) ? parseNumber(index.substr(identity.size())) : std::nullopt;
        if (!(offset >= 0.0 && offset < 1e12)) throw InputError("it is of another format, type, window or grid");
        for (const VoxelLayout& layout : state->layouts(findsWindow(state->output), static_cast<Index>(*offset)))
            layout.checkWhole();
        state->openValues(static_cast<Index>(*offset));
    } catch (const InputError& error) {
        throw InputError("can't go on with the unfinished {}: {}", output.path.native(), error.what());
    }
    return VolumeDraft(std::move(state));
}

double VolumeDraft::bytes(const VolumeOutput& output, Shape size) {
    const VolumeOutput stored = asStored(output);
    return finishedBytes(stored, size) * (1 + outputFormatOf(output.path).derived.share) +
           (findsWindow(stored) ? sizeof(float) * voxelCount(size) : 0);
}

bool VolumeDraft::waits(const VolumeOutput& output) {
    return findsWindow(asStored(output));
}

void VolumeDraft::waitIn(Array memory) {
    require(findsWindow(state_->output) && memory.inHostMemory() && memory.shape() == state_->grid.size,
            "the floats wait, and fit");
    state_->waitIn(std::move(memory));
}

Array VolumeDraft::values() const {
    require(!state_->levels.empty(), "the draft is not published yet");
    return state_->levels[0];
}

std::optional<ValueWindow> VolumeDraft::window() const {
    return state_->window;
}

Index VolumeDraft::clipped(Index plane) const {
    if (findsWindow(state_->output)) return 0;
    return dynamic_cast<const StoredVoxels&>(values().storage()).clipped(plane);
}

void VolumeDraft::flush(Index planes) const {
    const std::scoped_lock lock(state_->flushing);
    Progress unheard;
    const Array written = state_->waiting ? state_->waiting->values() : values();
    if (written.inHostMemory()) {
        if (!state_->flushed) state_->flushed = state_->open(state_->layouts(true, 0))[0];
        const Range fresh{std::exchange(state_->flushedPlanes, planes), planes};
        copyInOrder(written.planes(fresh), state_->flushed.planes(fresh), unheard);
    }
    dynamic_cast<StoredVoxels&>((state_->flushed ? state_->flushed : written).storage()).flush();
    if (state_->layoutFlushed) return;
    for (const char* part : {"volume", "floats", "index"})
        if (std::error_code absent; exists(state_->file(part), absent))
            flushTree(state_->file(part), state_->output.path, unheard);
    flushFolder(state_->folder);
    state_->layoutFlushed = true;
}

void VolumeDraft::publish(Progress& progress) {
    State& state = *state_;
    require(!state.levels.empty(), "the draft is not published yet");
    std::vector<Array> levels = state.levels;
    double done = 0;
    if (state.waiting) {
        const Progress::Part part(progress, 0, done = 0.1);
        levels = state.layOutIntegers(progress);
    }
    if (state.waiting || levels.size() > 1) {
        const double from = std::exchange(done, 0.7);
        const Progress::Part part(progress, from, done);
        state.fill(levels, progress);
    }
    if (state.format.derived.write != nullptr) {
        const double from = std::exchange(done, done + 0.8 * (1 - done));
        const Progress::Part part(progress, from, done);
        state.derive(levels[0], progress);
    }
    for (const auto& [from, to] : state.moves()) {
        const Progress::Part part(progress, done, 1);
        flushTree(from, to, progress);
    }
    // The name may have been taken since the start.
    checkReplaceable(state.output);
    // An earlier result passes through the draft's place, where it must never be taken for the draft.
    std::error_code ignored;
    fs::rename(state.file("index"), state.file("next"), ignored);
    try {
        for (const auto& [from, to] : state.moves()) moveIntoPlace(from, to);
    } catch (const InputError&) {
        fs::rename(state.file("next"), state.file("index"), ignored);
        throw;
    }
    levels.clear();
    state.levels.clear();
    state.waiting.reset();
    state.flushed = {};
    state.removeFiles();
    state.hidden.reset();
}

void checkVolumeOutput(const VolumeOutput& output, Shape size) {
    const OutputFormat& format = outputFormatOf(output.path);
    checkRoomFor(output.path, VolumeDraft::bytes(output, size));
    checkReplaceable(output);
    if (output.times > 0) size.planes = std::max(size.planes / output.times, output.times);
    if (std::max({size.columns, size.rows, size.planes}) > format.longestSide)
        throw InputError("can't write {}: a size of {} x {} x {} passes the format's limit of {} a side",
                         output.path.native(), size.columns, size.rows, size.planes, format.longestSide);
}

std::string describeWindow(const ValueWindow& window) {
    return fmt::format("integers that span {:.6g} to {:.6g}, which clips {}", window.low, window.high,
                       window.clipped > 0 ? fmt::format("{:.3g}% of the voxels", 100 * window.clipped) : "no voxel");
}

std::optional<ValueWindow> writeVolume(const VolumeOutput& output, const Array& values, const Grid& grid,
                                       Progress& progress) {
    require(values.shape() == grid.size, "the values fill the grid");
    // All values are at hand, so none has to wait for the window.
    VolumeOutput settled = asStored(output);
    if (findsWindow(settled)) {
        const Progress::Part part(progress, 0, 0.2);
        settled.window = findWindow(values, progress);
    }
    VolumeDraft draft = VolumeDraft::create(settled, grid);
    const double copied = outputFormatOf(output.path).derived.share > 0 ? 0.3 : 0.85;
    {
        const Progress::Part part(progress, 0.2, copied);
        copyInOrder(values, draft.values(), progress);
    }
    std::optional<ValueWindow> window = draft.window();
    for (Index plane = 0; window && plane < grid.size.planes; ++plane)
        window->clipped += draft.clipped(plane) / voxelCount(grid.size);
    const Progress::Part part(progress, copied, 1);
    draft.publish(progress);
    return window;
}

}  // namespace tomodesk
