#include "engine/io/formats/tilt_angles.hpp"

#include "engine/geometry/keys.hpp"
#include "engine/io/tables/number_table.hpp"

namespace tomodesk {

void addTiltAngles(StoredScan& scan) {
    if (scan.format != "MRC" || scan.sinogram) return;
    for (const char* extension : {".tlt", ".TLT", ".rawtlt", ".RAWTLT"}) {
        const std::filesystem::path file = std::filesystem::path(scan.path).replace_extension(extension);
        if (std::error_code absent; !is_regular_file(file, absent)) continue;
        scan.files.push_back(file);
        try {
            scan.geometry.angles = readNumberList(file);
            if (const Index views = scan.frames.shape().planes; std::ssize(scan.geometry.angles) != views)
                throw InputError("{} holds {} angles, and the stack has {} views", file.string(),
                                 scan.geometry.angles.size(), views);
        } catch (const InputError& error) {
            scan.geometry.angles.clear();
            scan.geometry.doubts.push_back({keys::angles, error.what(), true});
        }
        return;
    }
}

}  // namespace tomodesk
