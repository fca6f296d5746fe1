#include "targets.hpp"

#include <array>
#include <fstream>

#include "engine/arguments/arguments.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/images/file_series.hpp"
#include "engine/io/formats/images/tiff_description.hpp"
#include "engine/io/matrix_market.hpp"
#include "engine/io/rtk_geometry.hpp"
#include "engine/io/stored_scan.hpp"
#include "engine/io/tables/number_table.hpp"
#include "engine/io/volume.hpp"
#include "engine/io/words.hpp"
#include "engine/run/checkpoints/checkpoint_folder.hpp"

namespace tomodesk::fuzz {
namespace {

namespace fs = std::filesystem;

void openAndRead(const fs::path& file) {
    Progress progress;
    const StoredScan scan = openScan(file, progress);
    if (scan.sampleType != "no frames") scan.frames.planes({0, 1}).rows({0, 1}).values();
}

}  // namespace

std::span<const std::string_view> targetNames() {
    static constexpr std::array<std::string_view, 11> names{"names",  "zarr", "numbers",     "settings", "rtk", "zeiss",
                                                            "matrix", "job",  "description", "bmp",      "vgi"};
    return names;
}

int feed(std::string_view target, std::string_view bytes, const fs::path& folder) {
    int accepted = 0;
    const auto attempt = [&](const auto& parse) {
        try {
            parse();
            ++accepted;
        } catch (const InputError& error) {
            require(*error.what() != 0, "a refusal says why");
        }
    };
    const auto saved = [&](const fs::path& name, std::string_view content) {
        create_directories((folder / name).parent_path());
        std::ofstream(folder / name, std::ios::binary) << content;
        return folder / name;
    };
    Progress progress;
    if (target == "numbers") {
        const fs::path file = saved("numbers.txt", bytes);
        attempt([&] { readNumberList(file); });
        attempt([&] { readVectors(file); });
    } else if (target == "settings") {
        // What follows a form feed is the list of angles.
        const std::size_t cut = std::min(bytes.find('\f'), bytes.size());
        for (const char* list : {"scan_ctdata.txt", "scan.pcp"}) {
            fs::remove(folder / list);
            if (cut < bytes.size()) saved(list, bytes.substr(cut + 1));
        }
        for (const char* name : {"scan.xtekct", "scan.pca", "scan.log"})
            attempt([&] { openAndRead(saved(name, bytes.substr(0, cut))); });
    } else if (target == "rtk") {
        attempt([&] { RtkGeometry(saved("geometry.xml", bytes)).views({4, 4, 1}, {.pixelWidth = 1}); });
    } else if (target == "zeiss") {
        attempt([&] { openAndRead(saved("scan.txrm", bytes)); });
    } else if (target == "bmp") {
        attempt([&] { openAndRead(saved("scan.bmp", bytes)); });
    } else if (target == "vgi") {
        saved("voxels.vol", std::string(64, 'a'));
        attempt([&] { openVolume(saved("volume.vgi", bytes), progress).values.planes({0, 1}).values(); });
    } else if (target == "names") {
        std::vector<std::string_view> lines;
        splitWords(bytes, std::string_view("\n\0", 2), lines);
        if (lines.empty()) return 0;
        attempt([&] {
            orderFrames("", chooseFrames("", groupIntoSeries({lines.begin(), lines.end()}), progress), progress);
        });
    } else if (target == "zarr") {
        for (const char* name : {"2.zarr/.zarray", "3.zarr/zarr.json"})
            attempt([&] { openScan(saved(name, bytes).parent_path(), progress); });
    } else if (target == "matrix") {
        attempt([&] { readMatrixMarket(saved("matrix.mtx", bytes), progress); });
    } else if (target == "job") {
        attempt([&] { commandLine(loadJob(saved("job.json", bytes)), "volume.mha"); });
        saved("a.checkpoint/saved-0.json", bytes);
        attempt([&] { CheckpointFolder::recordsOf(folder / "a"); });
    } else {
        attempt([&] { parseTiffDescription(bytes, 64, 2, 2); });
    }
    return accepted;
}

}  // namespace tomodesk::fuzz
