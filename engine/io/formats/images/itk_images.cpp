// The formats that have no faster reader than ITK's ImageIO, and MRC, of which ITK parses the header.
#include <itkGiplImageIO.h>
#include <itkJPEG2000ImageIO.h>
#include <itkMGHImageIO.h>
#include <itkMRCHeaderObject.h>
#include <itkVTKImageIO.h>

#include "engine/core/host_memory.hpp"
#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using enum SampleType::Kind;

template <class Work>
void withItk(const InputFile& file, const Work& work) {
    itk::Object::GlobalWarningDisplayOff();
    try {
        work();
    } catch (const itk::ExceptionObject& error) {
        // It starts with a class and an address.
        const std::string_view text = error.GetDescription();
        const std::size_t start = text.find("): ");
        throw InputError("{} is cut off, or not of a kind that can be read: {}", file.name(),
                         excerpt(text.substr(start == text.npos ? 0 : start + 3)));
    }
}

struct ItkFile {
    explicit ItkFile(const InputFile& opened) : file(opened) {
        const std::initializer_list<itk::ImageIOBase::Pointer> readers{
            itk::JPEG2000ImageIO::New(), itk::VTKImageIO::New(), itk::GiplImageIO::New(), itk::MGHImageIO::New()};
        withItk(file, [&] {
            for (const auto& each : readers)
                if (!reader && each->CanReadFile(file.name().c_str())) reader = each;
            if (!reader) throw InputError("{} is damaged, or not the image that its name says", file.name());
            reader->SetFileName(file.name());
            reader->ReadImageInformation();
        });
        std::vector<Index> sizes(reader->GetNumberOfDimensions());
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = reader->GetDimensions(axis);
        shape = checkedShape(file.name(), sizes);
        const std::string name = itk::ImageIOBase::GetComponentTypeAsString(reader->GetComponentType());
        if (name == "unknown" || reader->GetNumberOfComponents() > 4)
            throw InputError("{} does not hold one number a pixel", file.name());
        type = {SampleType::kindOf(name == "float" || name == "double", !name.starts_with('u')),
                reader->GetComponentSize()};
        channels.count = reader->GetNumberOfComponents();
        channels.colors = channels.count < 3 ? 1 : 3;
    }

    /// Some readers can only give all planes at once.
    void read(Range planes, float* to) const {
        itk::ImageIORegion region(reader->GetNumberOfDimensions());
        for (unsigned axis = 0; axis < region.GetImageDimension(); ++axis) {
            region.SetIndex(axis, axis == 2 ? planes.begin : 0);
            region.SetSize(axis, axis == 2 ? planes.size() : reader->GetDimensions(axis));
        }
        reader->SetIORegion(region);
        const Index pixels = shape.planeSize(), planeBytes = pixels * channels.count * type.bytes;
        std::vector<std::byte> stored(planes.size() * planeBytes);
        // Some readers stop without a word where a file is cut off, and leave the rest as it was.
        const auto leavesLastSample = [&](std::byte mark) {
            std::fill(stored.end() - type.bytes, stored.end(), mark);
            withItk(file, [&] { reader->Read(stored.data()); });
            return stored.back() == mark;
        };
        if (leavesLastSample(std::byte{0xA5}) && leavesLastSample(std::byte{0x5A}))
            throw InputError("{} is cut off", file.name());
        std::vector<float> colors(pixels * channels.count);
        for (Index plane = 0; plane < planes.size(); ++plane) {
            convertSamples(type, &stored[plane * planeBytes], std::ssize(colors), colors.data());
            takeGray(colors.data(), pixels, channels, file.name(), to + plane * pixels);
        }
    }

    const InputFile& file;
    itk::ImageIOBase::Pointer reader;
    Shape shape;
    SampleType type;
    Channels channels;
};

}  // namespace

ImageStack openWithItk(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    const ItkFile image(file);
    const Shape shape = image.shape;
    ImageStack stack{.format = std::string(formatNamed(path)->name),
                     .type = image.type,
                     .twoDimensional = shape.planes == 1,
                     .savedAsColors = image.channels.count > 1};
    const bool byPlanes = shape.planes == 1 || image.reader->CanStreamRead();
    checkFitsInMemory(2.0 * shape.bytes() / (byPlanes ? shape.planes : 1), file.name());
    const auto readAll = [version = file.version(), shape](Vector3<Index>, float* to) {
        ItkFile(InputFile(version)).read({0, shape.planes}, to);
    };
    const auto readRows = [shape](const InputFile& again, Index plane, Range rows, float* to) {
        std::vector<float> values(shape.planeSize());
        ItkFile(again).read({plane, plane + 1}, values.data());
        std::copy_n(&values[rows.begin * shape.columns], rows.size() * shape.columns, to);
    };
    stack.values = byPlanes ? decodedPlanes(file.version(), shape, readRows) : tiledArray(shape, shape, 0, readAll);
    // Only reading shows whether it is whole.
    if (shape.planes > 1) stack.values.planes({shape.planes - 1, shape.planes}).values();
    Vec3 spacing{1, 1, 1}, origin;
    for (unsigned axis = 0; axis < std::min(image.reader->GetNumberOfDimensions(), 3U); ++axis) {
        std::vector<double> direction = image.reader->GetDirection(axis);
        direction.resize(3);
        stack.axes[axis] = {direction[0], direction[1], direction[2]};
        spacing[axis] = image.reader->GetSpacing(axis);
        origin[axis] = image.reader->GetOrigin(axis);
    }
    // ITK gives 1 where a file states no size.
    if (spacing.x != 1 || spacing.y != 1 || spacing.z != 1 || length(origin) > 0) {
        stack.spacing = spacing;
        stack.origin = origin;
    }
    return stack;
}

// ITK's ImageIO refuses half floats, and is slower.
ImageStack openMrc(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    itk::MRCHeaderObject::Header stored{};
    file.read(0, sizeof stored, &stored);
    const auto parsed = itk::MRCHeaderObject::New();
    withItk(file, [&] {
        if (!parsed->SetHeader(&stored)) throw InputError("{} has a faulty MRC header", file.name());
    });
    const itk::MRCHeaderObject::Header& header = parsed->GetHeader();
    // Programs disagree on whether bytes have a sign.
    const std::map<int, SampleType> modes{
        {0, {header.amin < 0 && header.amax >= header.amin ? signedInteger : unsignedInteger, 1}},
        {1, {signedInteger, 2}},
        {2, {floatingPoint, 4}},
        {6, {unsignedInteger, 2}},
        {12, {floatingPoint, 2}}};
    if (!modes.contains(header.mode))
        throw InputError("{} has the MRC mode {}; 0, 1, 2, 6 and 12 are read", file.name(), header.mode);
    const Shape shape = checkedShape(path, std::array<Index, 3>{header.nx, header.ny, header.nz});
    const Index start = sizeof stored + static_cast<std::uint32_t>(header.next);
    ImageStack stack{.format = "MRC", .type = modes.at(header.mode), .twoDimensional = shape.planes == 1};
    stack.type.bigEndian = parsed->IsOriginalHeaderBigEndian();
    file.checkHolds(start, shape.count() * stack.type.bytes);
    stack.values = storedSamples(std::make_shared<ClosedFile>(file.version()), start, stack.type, shape);
    // Exactly 1 is what programs write that know no size.
    const auto isStated = [](double size) { return size > 0 && size != 1 && std::isfinite(size); };
    const Vec3 angstroms{1.0 * header.xlen / header.mx, 1.0 * header.ylen / header.my, 1.0 * header.zlen / header.mz};
    if (isStated(angstroms.x) && isStated(angstroms.y))
        stack.spacing = Vec3{angstroms.x, angstroms.y, isStated(angstroms.z) ? angstroms.z : angstroms.x} *
                        millimetresPer("angstrom").value_or(0);
    return stack;
}

}  // namespace tomodesk
