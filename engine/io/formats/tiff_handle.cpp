#include "engine/io/formats/tiff_handle.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "engine/core/errors.hpp"
#include "engine/io/bytes/input_file.hpp"

namespace tomodesk {
namespace {

constexpr int handled = 1;

std::string formatted(const char* format, va_list values) {
    std::array<char, 256> line{};
    std::vsnprintf(line.data(), line.size(), format, values);
    return line.data();
}

int keep(TIFF* /*tiff*/, void* complaint, const char* /*module*/, const char* format, va_list values) {
    const bool ofDisk = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO;
    *static_cast<std::string*>(complaint) = ofDisk ? systemError() : formatted(format, values);
    return handled;
}

/// These decoders only warn of damage, and make up the pixels. Other warnings are harmless.
int keepDamage(TIFF* /*tiff*/, void* damage, const char* module, const char* format, va_list values) {
    const std::string_view source = module != nullptr ? module : "";
    const std::string text = formatted(format, values);
    if (source == "PackBitsDecode" || text.starts_with("Corrupt JPEG") || text.starts_with("Premature end of JPEG"))
        *static_cast<std::string*>(damage) = text;
    return handled;
}

}  // namespace

TiffHandle::TiffHandle(int descriptor, const char* mode, std::string failure) : failure_(std::move(failure)) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, &complaint_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepDamage, &damage_);
    const int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0) throw InputError("{}: {}", failure_, systemError());
    errno = 0;
    tiff_ = TIFFFdOpenExt(duplicate, "TIFF", mode, options.get());
    if (tiff_ == nullptr) close(duplicate);
    check(tiff_ != nullptr);
}

TiffHandle::~TiffHandle() {
    TIFFClose(tiff_);
}

void TiffHandle::check(bool succeeded) const {
    if (!damage_.empty()) throw InputError("{}: {}", failure_, damage_);
    if (!succeeded) throw InputError("{}{}{}", failure_, complaint_.empty() ? "" : ": ", complaint_);
}

}  // namespace tomodesk
