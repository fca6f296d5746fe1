// The formats that ITK's ImageIO reads for us. It notices no cut-off file, so the lengths are checked here.
#include <itkMRCHeaderObject.h>
#include <itkMRCImageIO.h>
#include <itkMetaDataObject.h>

#include "engine/io/bytes/closed_file.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

template <class Work>
void withItk(const InputFile& file, const Work& work) {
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

template <class Reader>
Reader::Pointer readHeader(const InputFile& file) {
    itk::Object::GlobalWarningDisplayOff();
    const typename Reader::Pointer reader = Reader::New();
    reader->SetFileName(file.name());
    withItk(file, [&] { reader->ReadImageInformation(); });
    return reader;
}

Shape shapeOf(const itk::ImageIOBase& reader, const InputFile& file) {
    std::vector<Index> sizes(reader.GetNumberOfDimensions());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        sizes[axis] = static_cast<Index>(reader.GetDimensions(axis));
    return checkedShape(file.version().path, sizes);
}

SampleType sampleTypeOf(const itk::ImageIOBase& reader) {
    using enum SampleType::Kind;
    using enum itk::IOComponentEnum;
    const itk::IOComponentEnum type = reader.GetComponentType();
    return {type == FLOAT                   ? floatingPoint
            : type == CHAR || type == SHORT ? signedInteger
                                            : unsignedInteger,
            reader.GetComponentSize(), reader.GetByteOrder() == itk::IOByteOrderEnum::BigEndian};
}

}  // namespace

ImageStack openMrc(const std::filesystem::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    // ITK allocates what the header says of its extension before it reads that.
    itk::MRCHeaderObject::Header stored{};
    file.read(0, sizeof stored, &stored);
    constexpr char bigEndianStamp = 0x11;
    file.checkHolds(sizeof stored, stored.stamp[0] == bigEndianStamp ? __builtin_bswap32(stored.next) : stored.next);
    const auto reader = readHeader<itk::MRCImageIO>(file);
    if (reader->GetNumberOfComponents() != 1)
        throw InputError("{} holds colours or complex numbers, not one number a pixel", file.name());
    itk::MRCHeaderObject::ConstPointer header;
    itk::ExposeMetaData(reader->GetMetaDataDictionary(), itk::MRCImageIO::m_MetaDataHeaderName, header);
    const Index start = static_cast<Index>(header->GetHeaderSize() + header->GetExtendedHeaderSize());
    const Shape shape = shapeOf(*reader, file);

    // The samples lie in a row, so any part of them is read faster past ITK.
    ImageStack stack{"MRC", sampleTypeOf(*reader)};
    file.checkHolds(start, shape.count() * stack.type.bytes);
    stack.values = storedSamples(std::make_shared<ClosedFile>(file.version()), start, stack.type, shape);
    stack.twoDimensional = shape.planes == 1;
    // Exactly 1 is what programs write that know no size.
    const Vec3 angstroms{reader->GetSpacing(0), reader->GetSpacing(1), reader->GetSpacing(2)};
    if (angstroms.x != 1 && angstroms.x > 0 && angstroms.y > 0 && std::isfinite(length(angstroms)))
        stack.spacing =
            Vec3{angstroms.x, angstroms.y, angstroms.z > 0 && angstroms.z != 1 ? angstroms.z : angstroms.x} *
            millimetresPer("angstrom").value_or(0);
    return stack;
}

}  // namespace tomodesk
