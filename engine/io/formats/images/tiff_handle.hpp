#pragma once

#include <tiffio.h>

#include <string>

#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {

/// A libtiff handle for reading, which keeps its complaints instead of printing them.
class TiffHandle {
public:
    /// Starts at the `directory` with this offset, or else at the first. `file` must outlive it.
    explicit TiffHandle(const InputFile& file, Index directory = 0);
    ~TiffHandle();
    TiffHandle(const TiffHandle&) = delete;
    TiffHandle& operator=(const TiffHandle&) = delete;

    TIFF* get() const { return tiff_; }
    /// Throws InputError, with libtiff's last complaint, unless `succeeded` with no sign of damage.
    void check(bool succeeded) const;

    /// A tag of the current directory, or its default, or `otherwise`.
    template <class Value>
    Value field(ttag_t tag, Value otherwise = {}) const {
        TIFFGetFieldDefaulted(tiff_, tag, &otherwise);
        return otherwise;
    }

private:
    static tmsize_t read(thandle_t handle, void* to, tmsize_t bytes);
    static toff_t seek(thandle_t handle, toff_t by, int from);

    const InputFile& file_;
    /// What libtiff sees in place of the file's first bytes.
    std::string header_;
    toff_t place_ = 0;
    std::string complaint_, damage_;
    TIFF* tiff_ = nullptr;
};

}  // namespace tomodesk
