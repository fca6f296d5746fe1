// By the GDCM inside ITK. Its ImageIO would read a whole file to learn its size, and can't read one frame of many.
#include <gdcmBoxRegion.h>
#include <gdcmImageHelper.h>
#include <gdcmImageRegionReader.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "engine/core/in_order.hpp"
#include "engine/io/formats/images/file_numbers.hpp"
#include "engine/io/formats/images/image_color.hpp"
#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

using gdcm::Tag;

/// GDCM fails by returning false, and by exceptions of several types.
template <class Work>
void check(const InputFile& file, const Work& work) {
    bool succeeded = false;
    try {
        succeeded = work();
    } catch (...) {
        succeeded = false;
    }
    if (!succeeded) throw InputError("{} is cut off, or not a DICOM image that can be read", file.name());
}

class DicomReader {
public:
    explicit DicomReader(const InputFile& file) : file_(file) {
        static std::once_flag configured;
        std::call_once(configured, [] {
            gdcm::Trace::WarningOff();
            gdcm::Trace::ErrorOff();
            gdcm::ImageHelper::SetForceRescaleInterceptSlope(true);
        });
        reader_.SetFileName(file.name().c_str());
        check(file, [&] { return reader_.ReadInformation(); });
        const gdcm::Image& image = reader_.GetImage();
        const unsigned* sizes = image.GetDimensions();
        shape_ = checkedShape(
            file.name(), std::array<Index, 3>{sizes[0], sizes[1], image.GetNumberOfDimensions() > 2 ? sizes[2] : 1});
        const gdcm::PixelFormat& pixel = image.GetPixelFormat();
        type_ = {SampleType::kindOf(false, pixel.GetPixelRepresentation() != 0), pixel.GetBitsAllocated() / 8, false,
                 image.GetSlope(), image.GetIntercept()};
        const gdcm::PhotometricInterpretation::PIType model = image.GetPhotometricInterpretation();
        const bool rgb = model == gdcm::PhotometricInterpretation::RGB;
        const bool gray = model == gdcm::PhotometricInterpretation::MONOCHROME1 ||
                          model == gdcm::PhotometricInterpretation::MONOCHROME2;
        if (!(rgb || gray) || pixel.GetSamplesPerPixel() != (rgb ? 3 : 1))
            throw InputError("{} is a color image that is not RGB; save the frames in gray", file.name());
        if (rgb) channels_ = {3, 3, image.GetPlanarConfiguration() != 0};
        if (pixel.GetBitsAllocated() % 8 != 0 || !type_.supported())
            throw InputError("{} has samples of {} bits; 8, 16 and 32 are read", file.name(), pixel.GetBitsAllocated());
    }

    /// Those of a text element, if it is there.
    std::vector<std::string_view> words(const Tag& tag) const {
        const gdcm::DataSet& all = reader_.GetFile().GetDataSet();
        const gdcm::ByteValue* bytes = all.FindDataElement(tag) ? all.GetDataElement(tag).GetByteValue() : nullptr;
        if (bytes == nullptr) return {};
        return splitWords({bytes->GetPointer(), bytes->GetLength()}, {"\\ \0", 3});
    }

    /// The numbers of an element of decimal text; none if it is absent or holds anything else.
    std::vector<double> numbers(const Tag& tag) const {
        std::vector<double> values;
        for (const std::string_view word : words(tag))
            if (!std::isfinite(values.emplace_back(parseNumber(word).value_or(NAN)))) return {};
        return values;
    }

    ImageStack stack() const {
        ImageStack stack{.format = "DICOM",
                         .type = type_,
                         .values = values(),
                         .twoDimensional = shape_.planes == 1,
                         .files = {file_.version().path},
                         .savedAsColors = channels_.count > 1,
                         .unit = inHounsfieldUnits() ? "HU" : ""};
        readPlacement(stack);
        return stack;
    }

    void decode(Index plane, Range rows, float* to) {
        std::vector<char> frame(shape_.planeSize() * channels_.count * type_.bytes);
        check(file_, [&] {
            if (shape_.planes == 1) return decodeOnlyFrame(frame);
            gdcm::BoxRegion region;
            region.SetDomain(0, shape_.columns - 1, 0, shape_.rows - 1, plane, plane);
            reader_.SetRegion(region);
            return reader_.ComputeBufferLength() == frame.size() && reader_.ReadIntoBuffer(frame.data(), frame.size());
        });
        std::vector<float> samples(shape_.planeSize() * channels_.count), gray(shape_.planeSize());
        convertSamples(type_, reinterpret_cast<const std::byte*>(frame.data()), std::ssize(samples), samples.data());
        takeGray(samples.data(), shape_.planeSize(), channels_, file_.name(), gray.data());
        std::copy_n(&gray[rows.begin * shape_.columns], rows.size() * shape_.columns, to);
    }

private:
    /// CT that names no unit is in HU by the standard, but micro-CT programs write their gray levels that way too.
    bool inHounsfieldUnits() const {
        const auto kind = words(Tag(0x28, 0x1054)), modality = words(Tag(0x08, 0x60));
        return !kind.empty() ? kind[0] == "HU" : !modality.empty() && modality[0] == "CT" && type_.intercept <= -1000;
    }

    /// This reader knows more compressions than that of regions.
    bool decodeOnlyFrame(std::vector<char>& frame) const {
        gdcm::ImageReader whole;
        whole.SetFileName(file_.name().c_str());
        return whole.Read() && whole.GetImage().GetBufferLength() == frame.size() &&
               whole.GetImage().GetBuffer(frame.data());
    }

    /// GDCM pads a cut-off file with zeros.
    Array values() const {
        const gdcm::TransferSyntax& syntax = reader_.GetFile().GetHeader().GetDataSetTransferSyntax();
        const auto start = static_cast<Index>(reader_.GetStreamCurrentPosition());
        if (syntax.IsEncapsulated()) {
            constexpr Index tail = 4096;
            if (file_.text(std::max(file_.size() - tail, Index{0}), tail).find("\xFE\xFF\xDD\xE0") == std::string::npos)
                throw InputError("{} is cut off: its compressed pixels lack their end mark", file_.name());
        } else if (!syntax.IsEncoded()) {
            file_.checkHolds(start, shape_.count() * channels_.count * type_.bytes);
            const bool fillsItsBits = reader_.GetImage().GetPixelFormat().GetBitsStored() == 8 * type_.bytes;
            if (fillsItsBits && channels_.count == 1 && syntax.GetSwapCode() == gdcm::SwapCode::LittleEndian)
                return storedSamples(std::make_shared<ClosedFile>(file_.version()), start, type_, shape_);
        }
        return decodedPlanes(file_.version(), shape_, [](const InputFile& file, Index plane, Range rows, float* to) {
            DicomReader(file).decode(plane, rows, to);
        });
    }

    void readPlacement(ImageStack& stack) const {
        const gdcm::Image& image = reader_.GetImage();
        const gdcm::DataSet& all = reader_.GetFile().GetDataSet();
        const Tag sharedGroups(0x5200, 0x9229), position(0x20, 0x32), sliceSpacing(0x18, 0x88), thickness(0x18, 0x50);
        const bool inGroups = all.FindDataElement(sharedGroups);
        if (inGroups) stack.spacing = Vec3{image.GetSpacing(0), image.GetSpacing(1), image.GetSpacing(2)};
        // Those on the detector come first: the pixel spacing of a projection may have been scaled to the sample.
        const Tag imager(0x18, 0x1164), imagePlane(0x3002, 0x11), pixel(0x28, 0x30), scanned(0x18, 0x2010);
        for (const Tag& tag : {imager, imagePlane, pixel, scanned})
            if (const auto steps = numbers(tag); !stack.spacing && steps.size() == 2 && steps[0] > 0 && steps[1] > 0) {
                stack.spacing = Vec3{steps[1], steps[0], steps[1]};
                for (const Tag& depth : {thickness, sliceSpacing})
                    if (const auto step = numbers(depth); step.size() == 1 && step[0] > 0) stack.spacing->z = step[0];
            }
        const auto vectorAt = [](const double* xyz) { return Vec3{xyz[0], xyz[1], xyz[2]}; };
        const auto place = numbers(position), cosines = numbers(Tag(0x20, 0x37));
        if (!inGroups && place.size() != 3) return;
        stack.origin = vectorAt(inGroups ? image.GetOrigin() : place.data());
        if (!inGroups && cosines.size() != 6) return;
        const double* directions = inGroups ? image.GetDirectionCosines() : cosines.data();
        const Vec3 across = unit(vectorAt(directions)), down = unit(vectorAt(directions + 3));
        stack.axes = {across, down, cross(across, down)};
    }

    const InputFile& file_;
    gdcm::ImageRegionReader reader_;
    Shape shape_;
    SampleType type_;
    Channels channels_;
};

/// The indices of `keys` in their order, if they all differ.
std::optional<std::vector<Index>> orderBy(const std::vector<double>& keys) {
    if (!std::ranges::all_of(keys, [](double key) { return std::isfinite(key); })) return std::nullopt;
    std::vector<Index> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    const auto keyOf = [&](Index file) { return keys[file]; };
    std::ranges::sort(order, {}, keyOf);
    return std::ranges::adjacent_find(order, {}, keyOf) == order.end() ? std::optional(order) : std::nullopt;
}

/// Slices at several heights, of which some repeat, are of two series or hold copies.
void checkOneSeries(const fs::path& folder, const Names& names, const std::vector<double>& heights) {
    if (!std::ranges::all_of(heights, [](double height) { return std::isfinite(height); })) return;
    std::map<double, std::vector<std::string_view>> atHeight;
    for (std::size_t i = 0; i < names.size(); ++i) atHeight[heights[i]].push_back(names[i]);
    // A scan at a few heights has many projections at each.
    constexpr std::size_t mostSeries = 8;
    for (const auto& [height, same] : atHeight)
        if (same.size() > 1 && same.size() <= mostSeries && atHeight.size() > 1)
            throw InputError(
                "{} holds copies or several series: {} and {} both lie at {:.6g} mm; give each series a "
                "folder of its own",
                folder.native(), same[0], same[1], height);
}

/// Returns the mean step.
double checkEven(const fs::path& folder, const Names& names, const std::vector<double>& keys,
                 const std::vector<Index>& order, const char* what) {
    std::vector<double> steps;
    for (std::size_t i = 1; i < order.size(); ++i) steps.push_back(keys[order[i]] - keys[order[i - 1]]);
    const auto [least, most] = std::ranges::minmax_element(steps);
    if (const Index at = most - steps.begin(); *most > 1.5 * *least)
        throw InputError("an image of {} is missing: the {} rise by {:.6g}, but by {:.6g} from {} to {}",
                         folder.native(), what, *least, *most, names[order[at]], names[order[at + 1]]);
    return (keys[order.back()] - keys[order[0]]) / static_cast<double>(steps.size());
}

}  // namespace

bool isDicom(const fs::path& path) {
    const FileFormat* format = formatOf(path);
    return format != nullptr && format->reader.images == openDicom;
}

bool hasDicomMark(const fs::path& path) {
    try {
        constexpr Index preambleBytes = 128;
        return !hasExtension(path, "dicomdir") && InputFile(path).text(preambleBytes, 4) == "DICM";
    } catch (const InputError&) {
        return false;
    }
}

ImageStack openDicom(const fs::path& path, Progress& /*progress*/) {
    const InputFile file(path);
    return DicomReader(file).stack();
}

ImageStack openDicomSeries(const fs::path& folder, Names& names, Progress& progress) {
    std::vector<ImageStack> files(names.size());
    std::vector<double> instances(names.size()), heights(names.size());
    forEachInOrder(std::ssize(names), progress, [&](Index i) {
        const InputFile file(folder / names[i]);
        const DicomReader reader(file);
        files[i] = reader.stack();
        const std::vector<double> instance = reader.numbers(Tag(0x20, 0x13));
        instances[i] = instance.size() == 1 ? instance[0] : NAN;
        heights[i] = files[i].origin ? dot(*files[i].origin, files[i].axes[2]) : NAN;
    });
    // Slices lie one above another, and projections don't.
    const bool parallel = std::ranges::all_of(
        files, [&](const ImageStack& file) { return length(file.axes[2] - files[0].axes[2]) < 1e-4; });
    if (parallel) checkOneSeries(folder, names, heights);
    const auto byHeight = parallel ? orderBy(heights) : std::nullopt;
    const auto order = byHeight ? byHeight : orderBy(instances);
    if (!order) {
        const Series series = chooseFrames(folder, groupIntoSeries(names), progress);
        names = orderFrames(folder, series, progress);
        return openImageFiles(folder, names, progress);
    }
    const double step = checkEven(folder, names, byHeight ? heights : instances, *order,
                                  byHeight ? "positions, in mm," : "instance numbers");
    Names orderedNames;
    std::vector<ImageStack> ordered;
    for (const Index file : *order) {
        orderedNames.push_back(names[file]);
        ordered.push_back(files[file]);
    }
    names = orderedNames;
    ImageStack stack = joinedStacks(folder, names, ordered);
    if (byHeight && stack.spacing && ordered[0].twoDimensional) stack.spacing->z = step;
    return stack;
}

}  // namespace tomodesk
