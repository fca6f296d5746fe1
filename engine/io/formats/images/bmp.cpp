// ITK's reader refuses the headers of versions 4 and 5, which GIMP and ImageMagick write.
#include <algorithm>
#include <array>

#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/image_formats.hpp"

namespace tomodesk {
namespace {

constexpr Index fileHeaderBytes = 14;
constexpr SampleType byteSamples{SampleType::Kind::unsignedInteger, 1};

template <class Number>
Index numberAt(const InputFile& file, Index place) {
    Number number = 0;
    file.read(place, sizeof number, &number);
    return number;
}

/// Whether red, green and blue are a pixel's first three bytes, in any order.
bool hasPlainMasks(const InputFile& file) {
    constexpr Index masksAt = 54;
    std::array<std::uint32_t, 3> masks{};
    file.read(masksAt, sizeof masks, masks.data());
    return std::ranges::is_permutation(masks, std::array{0xFFU, 0xFF00U, 0xFF0000U});
}

std::vector<float> readPalette(const InputFile& file, Range place, Index entryBytes) {
    const Index entries = std::clamp(place.size() / entryBytes, Index{0}, Index{256});
    std::vector<std::uint8_t> stored(entries * entryBytes);
    file.read(place.begin, std::ssize(stored), stored.data());
    std::vector<float> palette(entries);
    for (Index entry = 0; entry < entries; ++entry) {
        const std::uint8_t* color = &stored[entry * entryBytes];
        palette[entry] = grayOrNan(color[2], color[1], color[0]);
    }
    return palette;
}

struct Layout {
    explicit Layout(const InputFile& file) : start(numberAt<std::uint32_t>(file, 10)) {
        const Index header = numberAt<std::uint32_t>(file, fileHeaderBytes);
        const bool shortHeader = header == 12;
        if (file.text(0, 2) != "BM" || (!shortHeader && header < 40))
            throw InputError("{} is not a BMP file", file.name());
        const Index width = shortHeader ? numberAt<std::uint16_t>(file, 18) : numberAt<std::int32_t>(file, 18);
        const Index height = shortHeader ? numberAt<std::uint16_t>(file, 20) : numberAt<std::int32_t>(file, 22);
        const Index bits = numberAt<std::uint16_t>(file, shortHeader ? 24 : 28);
        const Index compression = shortHeader ? 0 : numberAt<std::uint32_t>(file, 30);
        constexpr Index bitFields = 3;
        if (compression != 0 && !(compression == bitFields && bits == 32 && hasPlainMasks(file)))
            throw InputError("{} is a compressed or packed BMP file; save the frames uncompressed", file.name());
        if (bits != 8 && bits != 24 && bits != 32)
            throw InputError("{} has {} bits a pixel; BMP files of 8, 24 and 32 are read", file.name(), bits);
        shape = checkedShape(file.version().path, std::array{width, std::abs(height)});
        topFirst = height < 0;
        channels = bits / 8;
        lineBytes = roundUp(width * channels, Index{4});
        file.checkHolds(start, shape.rows * lineBytes);
        if (channels == 1) palette = readPalette(file, {fileHeaderBytes + header, start}, shortHeader ? 3 : 4);
    }

    Index start, channels = 0, lineBytes = 0;
    Shape shape;
    bool topFirst = false;
    std::vector<float> palette;
};

void decode(const InputFile& file, Index /*plane*/, Range rows, float* to) {
    const Layout layout(file);
    const Index columns = layout.shape.columns, first = layout.topFirst ? rows.begin : layout.shape.rows - rows.end;
    std::vector<std::byte> lines(rows.size() * layout.lineBytes);
    file.read(layout.start + first * layout.lineBytes, std::ssize(lines), lines.data());
    std::vector<float> colors(columns * layout.channels);
    for (Index row = 0; row < rows.size(); ++row) {
        const Index line = layout.topFirst ? row : rows.size() - 1 - row;
        convertSamples(byteSamples, &lines[line * layout.lineBytes], std::ssize(colors), colors.data());
        takeGray(colors.data(), columns, {layout.channels, std::min(layout.channels, Index{3})}, file.name(),
                 to + row * columns);
    }
    if (layout.channels == 1)
        applyPalette(layout.palette, {to, static_cast<std::size_t>(rows.size() * columns)}, file.name());
}

}  // namespace

ImageStack openBmp(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    return {.format = "BMP",
            .type = byteSamples,
            .values = decodedPlanes(file.version(), Layout(file).shape, decode),
            .twoDimensional = true,
            .savedAsColors = true};
}

}  // namespace tomodesk
