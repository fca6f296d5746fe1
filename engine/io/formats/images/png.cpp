#include <png.h>

#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/image_formats.hpp"

namespace tomodesk {
namespace {

/// A PNG file whose header has been read. It decodes to one gray sample a pixel, with no gamma.
class PngDecoder {
public:
    explicit PngDecoder(const InputFile& file) : file_(file) {
        handles_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
        handles_.info = png_create_info_struct(handles_.png);
        if (handles_.info == nullptr) throw std::bad_alloc();
        png_structp png = handles_.png;
        png_set_read_fn(png, this, [](png_structp from, png_bytep to, std::size_t bytes) {
            auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(from));
            self.file_.read(self.position_, bytes, to);
            self.position_ += bytes;
        });
        png_read_info(png, handles_.info);
        const int kind = png_get_color_type(png, handles_.info);
        inColors = (kind & PNG_COLOR_MASK_COLOR) != 0;
        png_colorp entries = nullptr;
        if (int count = 0; kind == PNG_COLOR_TYPE_PALETTE && png_get_PLTE(png, handles_.info, &entries, &count) != 0)
            for (const png_color& entry : std::span(entries, count))
                palette_.push_back(grayOrNan(entry.red, entry.green, entry.blue));
        shape = checkedShape(file.version().path, std::array<Index, 2>{png_get_image_width(png, handles_.info),
                                                                       png_get_image_height(png, handles_.info)});
        const int bits = png_get_bit_depth(png, handles_.info);
        checkCanUnpackTo(file, shape.count() * bits / 8);
        type = {SampleType::Kind::unsignedInteger, ceilDiv(bits, 8), true};
    }

    void decode(Range rows, float* to) const {
        png_structp png = handles_.png;
        png_set_packing(png);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, handles_.info);
        // The last row of the buffer takes the rows that are not wanted.
        const Index channels = png_get_channels(png, handles_.info), rowBytes = shape.columns * channels * type.bytes;
        std::vector<png_byte> buffer((rows.size() + 1) * rowBytes);
        for (int pass = 1; pass <= passes; ++pass)
            for (Index row = 0; row < (pass == passes ? rows.end : shape.rows); ++row)
                png_read_row(png, &buffer[(rows.contains({row, row + 1}) ? row - rows.begin : rows.size()) * rowBytes],
                             nullptr);
        if (rows.end == shape.rows) png_read_end(png, nullptr);
        const Index pixels = rows.size() * shape.columns;
        std::vector<float> colors(channels > 1 ? pixels * channels : 0);
        convertSamples(type, reinterpret_cast<const std::byte*>(buffer.data()), pixels * channels,
                       channels > 1 ? colors.data() : to);
        if (channels > 1) takeGray(colors.data(), pixels, {channels, inColors ? 3 : 1}, file_.name(), to);
        if (!palette_.empty()) applyPalette(palette_, {to, static_cast<std::size_t>(pixels)}, file_.name());
    }

    Shape shape;
    SampleType type;
    bool inColors = false;

private:
    [[noreturn]] static void fail(png_structp png, png_const_charp message) {
        throw InputError("{} is not a sound PNG file: {}",
                         static_cast<PngDecoder*>(png_get_error_ptr(png))->file_.name(), message);
    }

    struct Handles {
        png_structp png = nullptr;
        png_infop info = nullptr;
        ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }
    };

    const InputFile& file_;
    Index position_ = 0;
    std::vector<float> palette_;
    Handles handles_;
};

void decodePng(const InputFile& file, Index /*plane*/, Range rows, float* to) {
    PngDecoder(file).decode(rows, to);
}

}  // namespace

ImageStack openPng(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    const PngDecoder header(file);
    constexpr Index tail = 4096;
    if (file.text(std::max(file.size() - tail, Index{0}), tail).find("IEND\xAE\x42\x60\x82") == std::string::npos)
        throw InputError("{} is cut off: it lacks the end mark of a PNG file", file.name());
    return {.format = "PNG",
            .type = header.type,
            .values = decodedPlanes(file.version(), header.shape, decodePng),
            .twoDimensional = true,
            .files = {path},
            .savedAsColors = header.inColors};
}

}  // namespace tomodesk
