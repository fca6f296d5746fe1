#pragma once

#include <tiffio.h>

#include <string>

namespace tomodesk {

/// A libtiff handle that keeps its complaints instead of printing them.
class TiffHandle {
public:
    /// Works on a duplicate of `descriptor`. `failure` starts the message of every error, and names the file.
    TiffHandle(int descriptor, const char* mode, std::string failure);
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
    std::string failure_, complaint_, damage_;
    TIFF* tiff_ = nullptr;
};

}  // namespace tomodesk
