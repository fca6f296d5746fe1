#include "engine/io/formats/images/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

constexpr int handled = 1;

std::string formatted(const char* format, va_list values) {
    std::array<char, 256> line{};
    std::vsnprintf(line.data(), line.size(), format, values);
    return line.data();
}

int keep(TIFF* /*tiff*/, void* complaint, const char* /*module*/, const char* format, va_list values) {
    *static_cast<std::string*>(complaint) = formatted(format, values);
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

/// The file's header, but with `directory` as the first. TIFFSetSubDirectory would walk through all the others.
std::string headerLeadingTo(const InputFile& file, Index directory) {
    if (directory == 0) return "";
    std::string header = file.text(0, 8);
    const bool highFirst = header.starts_with('M');
    const std::size_t width = header.at(highFirst ? 3 : 2) == TIFF_VERSION_BIG ? 8 : 4;
    std::string offset(reinterpret_cast<const char*>(&directory), width);
    if (highFirst) std::ranges::reverse(offset);
    return header.substr(0, width) + offset;
}

}  // namespace

TiffHandle::TiffHandle(const InputFile& file, Index directory)
    : file_(file), header_(headerLeadingTo(file, directory)) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, &complaint_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepDamage, &damage_);
    // Not mapped, since mapped pages count as the program's memory; with strips as the file has them.
    tiff_ = TIFFClientOpenExt(
        "TIFF", "rmc", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t handle) -> toff_t { return static_cast<TiffHandle*>(handle)->file_.size(); }, nullptr, nullptr,
        options.get());
    check(tiff_ != nullptr);
}

TiffHandle::~TiffHandle() {
    TIFFClose(tiff_);
}

void TiffHandle::check(bool succeeded) const {
    if (succeeded && damage_.empty()) return;
    const std::string& reason = damage_.empty() ? complaint_ : damage_;
    throw InputError("{} is cut off, or not a sound TIFF file{}{}", file_.name(), reason.empty() ? "" : ": ", reason);
}

tmsize_t TiffHandle::read(thandle_t handle, void* to, tmsize_t bytes) {
    TiffHandle& self = *static_cast<TiffHandle*>(handle);
    const auto size = static_cast<toff_t>(self.file_.size());
    if (self.place_ >= size) return 0;
    bytes = std::min<toff_t>(bytes, size - self.place_);
    try {
        self.file_.read(self.place_, bytes, to);
    } catch (const InputError& error) {
        self.damage_ = error.what();
        return -1;
    }
    if (self.place_ < self.header_.size()) self.header_.copy(static_cast<char*>(to), bytes, self.place_);
    self.place_ += bytes;
    return bytes;
}

toff_t TiffHandle::seek(thandle_t handle, toff_t by, int from) {
    TiffHandle& self = *static_cast<TiffHandle*>(handle);
    return self.place_ = by + (from == SEEK_SET ? 0 : from == SEEK_CUR ? self.place_ : self.file_.size());
}

}  // namespace tomodesk
