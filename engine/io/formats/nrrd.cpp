#include <NrrdIO.h>

#include <algorithm>
#include <clocale>
#include <mutex>

#include "engine/io/formats/images/image_formats.hpp"
#include "engine/io/words.hpp"

namespace tomodesk {
namespace {

/// NrrdIO reads numbers with scanf, and a window's locale may have a decimal comma.
class PlainLocale {
public:
    PlainLocale() : previous_(uselocale(newlocale(LC_ALL_MASK, "C", nullptr))) {}
    ~PlainLocale() { freelocale(uselocale(previous_)); }
    PlainLocale(const PlainLocale&) = delete;
    PlainLocale& operator=(const PlainLocale&) = delete;

private:
    locale_t previous_;
};

/// The innermost of NrrdIO's stack of messages.
std::string lastComplaint() {
    const std::unique_ptr<char, void (*)(void*)> all(biffGetDone(NRRD), std::free);
    const auto lines = splitWords(all ? all.get() : "", "\n");
    return lines.empty() ? "" : excerpt(lines.back().substr(lines.back().find(':') + 1));
}

RawData loadHeader(const std::filesystem::path& path, Nrrd& header, NrrdIoState& state) {
    if (InputFile(path).text(0, 4) != "NRRD") throw InputError("{} is not a NRRD file", path.native());
    static std::mutex globalMessages;
    const std::scoped_lock lock(globalMessages);
    const PlainLocale locale;
    nrrdStateVerboseIO = 0;
    state.skipData = state.keepNrrdDataFileOpen = 1;
    const bool failed = nrrdLoad(&header, path.c_str(), &state) != 0;
    if (failed) throw InputError("{} has a faulty NRRD header: {}", path.native(), lastComplaint());
    if (state.dataFile == nullptr || state.dataFNFormat != nullptr)
        throw InputError("{} keeps its pixels in a list of files; only one block is read", path.native());
    // NrrdIO has skipped the lines and, in a raw file, the bytes that the header names.
    const Index start = std::ftell(state.dataFile);
    state.dataFile = airFclose(state.dataFile);
    RawData data{state.dataFNArr->len == 0 ? path : path.parent_path() / state.dataFN[0]};
    if (state.encoding == nrrdEncodingGzip) {
        data.deflatedAt = start;
        data.offset = state.byteSkip;
    } else if (state.encoding == nrrdEncodingRaw)
        data.offset = start;
    else
        throw InputError("{} has the encoding {}; raw and gzip are read", path.native(), state.encoding->name);
    return data;
}

void readPlacement(const Nrrd& header, ImageStack& stack, Progress& progress) {
    const int dimensions = std::min(header.dim, 3U), parts = std::min(header.spaceDim, 3U);
    std::string unknownUnit;
    const auto scale = [&](const char* stated) {
        const std::string unit = stated == nullptr || *stated == 0 ? "mm" : stated;
        if (!millimetresPer(unit)) unknownUnit = unit;
        return millimetresPer(unit).value_or(NAN);
    };
    // The world is taken as left, posterior, superior, as in MetaImage files.
    Vec3 factors{1, 1, 1};
    if (header.space == nrrdSpaceRightAnteriorSuperior) factors = {-1, -1, 1};
    if (header.space == nrrdSpaceLeftAnteriorSuperior) factors = {1, -1, 1};
    const auto inWorld = [&](const double* values) {
        Vec3 vector;
        for (int part = 0; part < parts; ++part)
            vector[part] = values[part] * factors[part] * scale(header.spaceUnits[part]);
        return vector;
    };
    std::array<Vec3, 3> steps{};
    for (int axis = 0; axis < dimensions; ++axis) {
        const NrrdAxisInfo& info = header.axis[axis];
        if (parts > 0)
            steps[axis] = inWorld(info.spaceDirection);
        else
            steps[axis][axis] = info.spacing * scale(info.units);
    }
    // A stack of views has no spacing along its last axis, or one in degrees.
    if (!(length(steps[2]) > 0)) steps[2] = unit(cross(steps[0], steps[1])) * length(steps[0]);
    if (std::isfinite(length(steps[2]))) stack.setSteps(steps);
    if (parts > 0 && std::isfinite(header.spaceOrigin[0])) stack.origin = inWorld(header.spaceOrigin);
    if (unknownUnit.empty()) return;
    stack.origin.reset();
    if (!stack.spacing) stack.dropPlacement(unknownUnit, progress);
}

/// "old min" and "old max" are the outer edges of the bins that the integers stand for.
void readQuantisation(const Nrrd& header, SampleType& type) {
    if (type.kind != SampleType::Kind::unsignedInteger || !std::isfinite(header.oldMax - header.oldMin)) return;
    type.slope = std::ldexp(header.oldMax - header.oldMin, -8 * type.bytes);
    type.intercept = header.oldMin + type.slope / 2;
}

std::string bracketed(Vec3 vector) {
    return fmt::format("({},{},{})", vector.x, vector.y, vector.z);
}

}  // namespace

ImageStack openNrrd(const std::filesystem::path& path, Progress& progress) {
    const std::unique_ptr<Nrrd, decltype(&nrrdNuke)> header(nrrdNew(), nrrdNuke);
    const std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> state(nrrdIoStateNew(), nrrdIoStateNix);
    const RawData data = loadHeader(path, *header, *state);

    std::vector<Index> sizes;
    for (const NrrdAxisInfo& axis : std::span(header->axis, header->dim)) {
        // The kinds after these are colors, vectors and tensors.
        if (axis.size > 1 && axis.kind > nrrdKindList)
            throw InputError("{} holds {} numbers a pixel, not one", path.native(), axis.size);
        sizes.push_back(axis.size);
    }
    const Shape shape = checkedShape(path, sizes);
    if (header->type == nrrdTypeBlock) throw InputError("{} holds blocks, not numbers", path.native());

    const auto kind = SampleType::kindOf(!nrrdTypeIsIntegral[header->type], !nrrdTypeIsUnsigned[header->type]);
    ImageStack stack{"NRRD", {kind, static_cast<Index>(nrrdTypeSize[header->type]), state->endian == airEndianBig}};
    readQuantisation(*header, stack.type);
    stack.values = openRawData(data, stack.type, shape, progress);
    stack.twoDimensional = header->dim == 2;
    stack.files = {data.path};
    readPlacement(*header, stack, progress);
    return stack;
}

std::string nrrdHeader(const VolumeHeader& header) {
    const Grid& grid = header.grid;
    const bool timed = header.times > 0;
    std::string text = fmt::format(
        "NRRD0004\ntype: {}\ndimension: {}\nspace: left-posterior-superior\nsizes: {} {} {}{}\n"
        "space directions: {} {} {}{}\nkinds: domain domain domain{}\nendian: little\nencoding: raw\n"
        "space units: \"mm\" \"mm\" \"mm\"\nspace origin: {}\n",
        header.window ? header.type.name() : "float", timed ? 4 : 3, grid.size.columns, grid.size.rows,
        header.planesOfOneTime(), timed ? fmt::format(" {}", header.times) : "", bracketed(grid.axes[0] * grid.voxel.x),
        bracketed(grid.axes[1] * grid.voxel.y), bracketed(grid.axes[2] * grid.voxel.z), timed ? " none" : "",
        timed ? " list" : "", bracketed(grid.origin));
    if (header.window)
        text += fmt::format("old min: {}\nold max: {}\n", header.window->low - header.type.slope / 2,
                            header.window->high + header.type.slope / 2);
    else if (!header.unit.empty())
        text += fmt::format("sample units: {}\n", header.unit);
    text += "tomodesk:=";
    for (const char letter : header.record) text.append(letter == '\\' ? 2 : 1, letter);
    return text + "\n\n";
}

}  // namespace tomodesk
