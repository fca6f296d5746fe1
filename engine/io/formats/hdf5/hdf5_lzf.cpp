// h5py's LZF filter, which comes with no plug-in.
#include <hdf5.h>
extern "C" {
#include <liblzf/lzf.h>
}

#include <cerrno>
#include <utility>

#include "engine/io/formats/hdf5/hdf5_library.hpp"

namespace tomodesk {
namespace {

constexpr H5Z_filter_t lzfFilter = 32000;

/// Returns the bytes that `buffer` then holds, or 0 for a failure.
std::size_t unpack(unsigned flags, std::size_t valueCount, const unsigned* values, std::size_t bytes,
                   std::size_t* bufferBytes, void** buffer) {
    if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
    // The third value is the chunk's size, if the writer gave it. An earlier filter may have added to that.
    constexpr std::size_t bestRatio = 100;
    const std::size_t mostBytes = std::min<std::size_t>(bestRatio * bytes, std::numeric_limits<unsigned>::max());
    for (std::size_t room = valueCount > 2 && values[2] != 0 ? values[2] : *bufferBytes;; room *= 2) {
        room = std::min(room, mostBytes);
        void* unpacked = H5allocate_memory(room, false);
        if (unpacked == nullptr) return 0;
        errno = 0;
        const std::size_t made = lzf_decompress(*buffer, bytes, unpacked, room);
        const bool needsRoom = made == 0 && errno == E2BIG && room < mostBytes;
        H5free_memory(made != 0 ? std::exchange(*buffer, unpacked) : unpacked);
        if (made != 0) *bufferBytes = room;
        if (!needsRoom) return made;
    }
}

}  // namespace

void registerLzf() {
    // h5py's own stays, if it is in this process, since it can also write.
    if (H5Zfilter_avail(lzfFilter) > 0) return;
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzfFilter, 0, 1, "lzf", nullptr, nullptr, unpack};
    H5Zregister(&filter);
}

}  // namespace tomodesk
