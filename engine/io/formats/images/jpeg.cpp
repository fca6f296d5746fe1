// By libjpeg itself: ITK's reader prints to standard output, and makes up the pixels of a damaged file.
#include <cstdio>
// It needs the above.
#include <jerror.h>
#include <jpeglib.h>

#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/image_formats.hpp"

namespace tomodesk {
namespace {

constexpr SampleType jpegSample{SampleType::Kind::unsignedInteger, 1};

/// A JPEG file whose header has been read.
class JpegDecoder {
public:
    explicit JpegDecoder(const InputFile& file) : name_(file.name()), content_(file.text(0, file.size())) {
        jpeg_.err = jpeg_std_error(&errors_);
        errors_.error_exit = fail;
        errors_.emit_message = [](j_common_ptr jpeg, int level) {
            // A warning means damage, and made-up pixels.
            if (level < 0 && jpeg->err->msg_code != JWRN_JFIF_MAJOR) fail(jpeg);
        };
        jpeg_.client_data = this;
        jpeg_create_decompress(&jpeg_);
        jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(content_.data()), content_.size());
        jpeg_read_header(&jpeg_, TRUE);
        if (jpeg_.num_components != 1 && jpeg_.out_color_space != JCS_RGB)
            throw InputError("{} is a color image that is not RGB; save the frames in gray", name_);
        shape = checkedShape(name_, std::array<Index, 2>{jpeg_.image_width, jpeg_.image_height});
        channels = jpeg_.num_components;
        // A thumbnail has marks of its own, before the last start of a scan.
        if (content_.find("\xFF\xD9", content_.rfind("\xFF\xDA")) == std::string::npos)
            throw InputError("{} is cut off: it lacks the end mark of a JPEG file", name_);
    }

    void decode(Range rows, float* to) {
        jpeg_start_decompress(&jpeg_);
        std::vector<JSAMPLE> line(shape.columns * channels);
        std::vector<float> colors(line.size());
        for (Index row = 0; row < rows.end; ++row) {
            JSAMPROW start = line.data();
            jpeg_read_scanlines(&jpeg_, &start, 1);
            if (row < rows.begin) continue;
            convertSamples(jpegSample, reinterpret_cast<const std::byte*>(start), std::ssize(line), colors.data());
            takeGray(colors.data(), shape.columns, {channels, channels}, name_,
                     to + (row - rows.begin) * shape.columns);
        }
        if (rows.end == shape.rows) jpeg_finish_decompress(&jpeg_);
    }

    Shape shape;
    Index channels = 1;

private:
    [[noreturn]] static void fail(j_common_ptr jpeg) {
        std::array<char, JMSG_LENGTH_MAX> message{};
        jpeg->err->format_message(jpeg, message.data());
        throw InputError("{} is not a sound JPEG file: {}", static_cast<JpegDecoder*>(jpeg->client_data)->name_,
                         message.data());
    }

    struct Handle : jpeg_decompress_struct {
        ~Handle() { jpeg_destroy_decompress(this); }
    };

    std::string name_, content_;
    jpeg_error_mgr errors_{};
    Handle jpeg_{};
};

}  // namespace

ImageStack openJpeg(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    const JpegDecoder header(file);
    const auto decode = [](const InputFile& again, Index /*plane*/, Range rows, float* to) {
        JpegDecoder(again).decode(rows, to);
    };
    return {.format = "JPEG",
            .type = jpegSample,
            .values = decodedPlanes(file.version(), header.shape, decode),
            .twoDimensional = true,
            .savedAsColors = header.channels > 1};
}

}  // namespace tomodesk
