#include "fixtures.hpp"

#include <png.h>
#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "kernels/base/errors.hpp"

namespace tomodesk {

void FileTest::SetUp() {
    std::string name = testing::TempDir() + "Probe 3 (größer) XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    testing::internal::CaptureStderr();
}

void FileTest::TearDown() {
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    fs::remove_all(folder);
}

fs::path FileTest::put(const fs::path& name, std::string_view content) const {
    std::ofstream(folder / name, std::ios::binary) << content;
    return folder / name;
}

std::vector<std::string> FileTest::listing(const fs::path& subfolder) const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder / subfolder)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

std::string contentOf(const fs::path& path) {
    std::string content(fs::file_size(path), '\0');
    std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
    return content;
}

void cutOff(const fs::path& path, Index bytes) {
    fs::resize_file(path, fs::file_size(path) - bytes);
}

void throwFatalDoubts(const StoredScan& scan) {
    for (const auto& doubt : scan.geometry.doubts)
        if (doubt.fatal) throw InputError("{}", doubt.warning);
}

void expectRefusal(const std::function<void()>& work, const std::vector<std::string>& words) {
    try {
        work();
        ADD_FAILURE() << "not refused: " << testing::PrintToString(words);
    } catch (const InputError& error) {
        for (const std::string& word : words)
            EXPECT_NE(std::string(error.what()).find(word), std::string::npos)
                << word << " is not in: " << error.what();
    }
}

std::vector<float> pattern(Shape shape, int first) {
    std::mt19937 random(shape.count());
    std::vector<float> values(shape.count());
    for (float& value : values) value = first + static_cast<int>(random() % 101);
    return values;
}

void expectValues(const Array& array, Shape shape, const std::vector<float>& values) {
    ASSERT_EQ(array.shape(), shape);
    EXPECT_EQ(array.values(), values);
    const Range rows{shape.rows / 2, std::max(shape.rows - 1, shape.rows / 2 + 1)};
    for (Index plane = shape.planes - 1; plane >= 0; --plane) {
        const auto first = values.begin() + (plane * shape.rows + rows.begin) * shape.columns;
        EXPECT_EQ(array.planes({plane, plane + 1}).rows(rows).values(),
                  std::vector(first, first + rows.size() * shape.columns));
    }
}

void writeTiff(const fs::path& path, Shape shape, std::string samples, const TiffKind& kind) {
    TIFF* tiff = TIFFOpen(path.c_str(), kind.mode);
    const auto set = [&](ttag_t tag, Index value) { TIFFSetField(tiff, tag, static_cast<int>(value)); };
    const Index pixelBytes = kind.samples * kind.bits / 8, rowBytes = shape.columns * pixelBytes;
    for (Index plane = 0; plane < shape.planes; ++plane) {
        set(TIFFTAG_IMAGEWIDTH, shape.columns);
        set(TIFFTAG_IMAGELENGTH, shape.rows);
        set(TIFFTAG_BITSPERSAMPLE, kind.bits);
        set(TIFFTAG_SAMPLEFORMAT, kind.format);
        set(TIFFTAG_SAMPLESPERPIXEL, kind.samples);
        set(TIFFTAG_COMPRESSION, kind.compression);
        set(TIFFTAG_PHOTOMETRIC, kind.samples == 3  ? PHOTOMETRIC_RGB
                                 : kind.whiteIsZero ? PHOTOMETRIC_MINISWHITE
                                                    : PHOTOMETRIC_MINISBLACK);
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        if (kind.compression == COMPRESSION_LZW) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
        if (!kind.description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, kind.description.c_str());
        if (kind.resolution > 0)
            for (const ttag_t tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION})
                TIFFSetField(tiff, tag, kind.resolution);
        char* image = &samples[plane * shape.rows * rowBytes];
        int index = 0;
        if (kind.tile == 0) {
            set(TIFFTAG_ROWSPERSTRIP, kind.stripRows);
            for (const Range rows : Range{0, shape.rows}.split(kind.stripRows))
                TIFFWriteEncodedStrip(tiff, index++, image + rows.begin * rowBytes, rows.size() * rowBytes);
        } else {
            set(TIFFTAG_TILEWIDTH, kind.tile);
            set(TIFFTAG_TILELENGTH, kind.tile);
            for (const Range rows : Range{0, shape.rows}.split(kind.tile)) {
                for (const Range columns : Range{0, shape.columns}.split(kind.tile)) {
                    std::string tile(kind.tile * kind.tile * pixelBytes, '\0');
                    for (Index row = 0; row < rows.size(); ++row)
                        std::copy_n(image + (rows.begin + row) * rowBytes + columns.begin * pixelBytes,
                                    columns.size() * pixelBytes, &tile[row * kind.tile * pixelBytes]);
                    TIFFWriteEncodedTile(tiff, index++, tile.data(), std::ssize(tile));
                }
            }
        }
        TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
}

void writePng16(const fs::path& path, Shape shape, const std::vector<float>& values, bool interlaced) {
    std::string samples = bytesOf<std::uint16_t>(values, true);
    std::vector<png_bytep> rows(shape.rows);
    for (Index row = 0; row < shape.rows; ++row)
        rows[row] = reinterpret_cast<png_bytep>(&samples[2 * row * shape.columns]);
    FILE* file = std::fopen(path.c_str(), "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, shape.columns, shape.rows, 16, PNG_COLOR_TYPE_GRAY,
                 interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_gAMA(png, info, 0.45);
    png_set_rows(png, info, rows.data());
    png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
    png_destroy_write_struct(&png, &info);
    std::fclose(file);
}

std::string gzipped(std::string_view content) {
    z_stream stream{};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, content.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(content.data()));
    stream.avail_in = content.size();
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = packed.size();
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

}  // namespace tomodesk
