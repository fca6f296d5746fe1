// How every volume is written. docs/reference/export.md describes the formats.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "engine/geometry/grid.hpp"
#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"

namespace tomodesk {

enum class OutputType { float32, uint16, uint8 };

/// The values that 0 and the largest integer stand for. Those outside are clipped.
struct ValueWindow {
    double low = 0, high = 1;
    /// Of a volume that has been written: the share of its voxels that were.
    double clipped = 0;
};

struct VolumeOutput {
    /// Its ending chooses the format.
    std::filesystem::path path;
    bool overwrite = false;
    OutputType type = OutputType::float32;
    /// For integers. With none, it spans all the values.
    std::optional<ValueWindow> window;
    /// Of the values, such as "1/mm"; and the job that made them, as JSON. Either may be empty.
    std::string unit, job;
    /// A JSON object on the job's values that were found from the scan; may be empty.
    std::string found;
    /// Unless it is 0, the file has a time axis, and the grid holds the planes of so many volumes in turn.
    Index times = 0;
};

/// A volume on its way to a file, which appears whole or not at all. Failures are InputErrors that name the output.
class VolumeDraft {
public:
    /// Reserves the disk, so that too little is refused now. The draft's files, all named "draft-...", go in `folder`,
    /// which is on the output's file system, and which the caller makes and removes. An earlier draft there is
    /// replaced. With no folder, they go in a hidden one beside the output, which the destructor removes.
    static VolumeDraft create(const VolumeOutput& output, const Grid& grid, const std::filesystem::path& folder = {});
    /// After a kill, or side by side with the process that created it. Keeps what was written, and the creator's job.
    /// Throws InputError if the draft is not whole, or is of another format, type, window or grid.
    static VolumeDraft reopen(const VolumeOutput& output, const Grid& grid, const std::filesystem::path& folder);
    /// Of disk, at the peak. Any `size` is safe, however absurd.
    static double bytes(const VolumeOutput& output, Shape size);

    VolumeDraft(VolumeDraft&&) noexcept;
    VolumeDraft& operator=(VolumeDraft&&) noexcept;
    ~VolumeDraft();

    /// The values wait as floats until all of them are there, because the window of the integers is not known before.
    static bool waits(const VolumeOutput& output);
    /// For a new draft that `waits`, and has no other process: the floats wait in `memory`, unless they are flushed.
    void waitIn(Array memory);

    /// Any threads and processes may write different rows, in any order; rows that none wrote hold no set value. With
    /// a stated window, values read back rounded and clipped. Of no use after `publish`: call openVolume then.
    Array values() const;
    /// Makes what this process has written to the first so many planes outlast a power cut.
    void flush(Index planes) const;
    /// Finds the window and builds the pyramid, if they are needed; flushes; and renames. One process calls it, once
    /// the others have flushed. After a failure or a stop, it can be called again.
    void publish(Progress& progress);
    /// How many of the values that this process wrote to a plane lay outside a stated window.
    Index clipped(Index plane) const;
    /// For integers; one that is found is known after `publish`.
    std::optional<ValueWindow> window() const;

private:
    struct State;
    explicit VolumeDraft(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

/// Throws the InputError that VolumeDraft::create would, but reserves nothing.
void checkVolumeOutput(const VolumeOutput& output, Shape size);

/// For people, with the share that it clipped.
std::string describeWindow(const ValueWindow& window);

/// Creates, fills and publishes a draft, from wherever `values` lives. Returns its window.
std::optional<ValueWindow> writeVolume(const VolumeOutput& output, const Array& values, const Grid& grid,
                                       Progress& progress);

}  // namespace tomodesk
