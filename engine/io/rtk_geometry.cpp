#include "engine/io/rtk_geometry.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <pugixml.hpp>
#include <tuple>

#include "engine/io/text_file.hpp"
#include "engine/io/words.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {
namespace {

using Projection = RtkGeometry::Projection;

constexpr Index mostBytes = Index{64} << 20;
constexpr std::string_view rootName = "rtkthreedcirculargeometry";

/// From the frame that turns with the detector to RTK's fixed one.
Vec3 fixed(const Projection& projection, Vec3 point) {
    const auto turn = [](double degrees, double& first, double& second) {
        const double angle = degrees * std::numbers::pi / 180, cos = std::cos(angle), sin = std::sin(angle);
        std::tie(first, second) = std::pair(cos * first - sin * second, sin * first + cos * second);
    };
    turn(projection.inPlane, point.x, point.y);
    turn(projection.outOfPlane, point.y, point.z);
    turn(projection.gantry, point.z, point.x);
    return point;
}

Vec3 ours(const Projection& projection, Vec3 point) {
    point = fixed(projection, point);
    return {point.x, -point.z, point.y};
}

Vec3 sourceOf(const Projection& projection) {
    return {projection.sourceX, projection.sourceY, projection.sourceIsocenter};
}

/// A point of a flat detector, in the turning frame.
Vec3 onDetector(const Projection& projection, double x, double y) {
    return {projection.detectorX + x, projection.detectorY + y,
            projection.sourceDetector == 0 ? 0 : projection.sourceIsocenter - projection.sourceDetector};
}

std::vector<double> numbersIn(const pugi::xml_node& element, std::size_t count, const std::string& subject) {
    const auto words = splitWords(element.child_value(), " \t\r\n");
    std::vector<double> numbers;
    for (const std::string_view word : words)
        if (const auto number = parseNumber(word); number && std::abs(*number) < 1e12) numbers.push_back(*number);
    if (numbers.size() != count || words.size() != count)
        throw InputError("{}: {} is {}; expected {} below 1e12, with a decimal point and no unit", subject,
                         element.name(), excerpt(element.child_value()), count == 1 ? "a number" : "twelve numbers");
    return numbers;
}

/// RTK refuses a file in which only the parameters or only the matrix were edited, and so do we.
void checkMatrix(const Projection& projection, const std::vector<double>& matrix, const std::string& subject) {
    const bool parallel = projection.sourceDetector == 0;
    for (const auto& [x, y, depth] : {std::array{0.0, 0.0, 0.0}, {100, 0, 0}, {0, 100, 0}, {50, 50, 0.5}}) {
        const Vec3 pixel = onDetector(projection, x, y);
        const Vec3 point =
            fixed(projection, pixel + (parallel ? Vec3{0, 0, 100} : sourceOf(projection) - pixel) * depth);
        const auto row = [&](int at) {
            return dot(Vec3{matrix[at], matrix[at + 1], matrix[at + 2]}, point) + matrix[at + 3];
        };
        if (!(std::hypot(row(0) / row(8) - x, row(4) / row(8) - y) < 0.1))
            throw InputError("{}: the Matrix disagrees with the other values; mend it or remove it", subject);
    }
}

}  // namespace

RtkGeometry::RtkGeometry(const std::filesystem::path& path) : name_(path) {
    static const std::map<std::string, double Projection::*> parameters{
        {"gantryangle", &Projection::gantry},
        {"angle", &Projection::gantry},
        {"outofplaneangle", &Projection::outOfPlane},
        {"inplaneangle", &Projection::inPlane},
        {"sourcetoisocenterdistance", &Projection::sourceIsocenter},
        {"sourcetodetectordistance", &Projection::sourceDetector},
        {"sourceoffsetx", &Projection::sourceX},
        {"sourceoffsety", &Projection::sourceY},
        {"projectionoffsetx", &Projection::detectorX},
        {"projectionoffsety", &Projection::detectorY}};
    const std::string text = readTextInAnyCodePage(path, mostBytes);
    pugi::xml_document document;
    if (const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
        !parsed)
        throw InputError("{}, line {}: it is cut off, or not sound XML: {}", name_,
                         1 + std::ranges::count(std::string_view(text).substr(0, parsed.offset), '\n'),
                         parsed.description());
    const pugi::xml_node root = document.document_element();
    if (lowerCase(root.name()) != rootName)
        throw InputError("{} is not an RTK geometry: its root is {}, not RTKThreeDCircularGeometry", name_,
                         excerpt(root.name()));
    if (const std::string_view version = root.attribute("version").as_string("3"); version != "2" && version != "3")
        throw InputError("{} is an RTK geometry of version {}; versions 2 and 3 are read", name_, excerpt(version));

    // A value holds until another replaces it, whether it is inside a projection or before them all.
    Projection current;
    std::vector<double> matrix;
    const auto take = [&](const pugi::xml_node& element, const std::string& subject) {
        const std::string key = lowerCase(element.name());
        if (const auto parameter = parameters.find(key); parameter != parameters.end())
            current.*parameter->second = numbersIn(element, 1, subject)[0];
        else if (key == "radiuscylindricaldetector")
            radius_ = numbersIn(element, 1, subject)[0];
        else if (key == "matrix")
            matrix = numbersIn(element, 12, subject);
        else if (!key.empty() && !key.starts_with("collimation"))
            throw InputError("{}: {} is not an element of an RTK geometry", subject, excerpt(element.name()));
    };
    for (const pugi::xml_node& element : root) {
        if (lowerCase(element.name()) != "projection") {
            take(element, name_);
            continue;
        }
        const std::string subject = fmt::format("{}, projection {}", name_, projections_.size() + 1);
        matrix.clear();
        for (const pugi::xml_node& inner : element) take(inner, subject);
        if (!matrix.empty()) checkMatrix(current, matrix, subject);
        projections_.push_back(current);
    }
    checkKind();
}

void RtkGeometry::checkKind() const {
    if (projections_.empty()) throw InputError("{} holds no Projection", name_);
    for (const Projection& projection : projections_) {
        if ((projection.sourceDetector == 0) != (beam() == Beam::parallel))
            throw InputError("{} mixes parallel and cone beam: only some of its SourceToDetectorDistance are 0", name_);
        if (radius_ != 0 && (std::abs(radius_ / projection.sourceDetector - 1) > 1e-6 || projection.sourceX != 0))
            throw InputError(
                "{} has a RadiusCylindricalDetector of {}; it is read only if it equals SourceToDetectorDistance, here "
                "{}, with no SourceOffsetX",
                name_, radius_, projection.sourceDetector);
    }
}

std::vector<View> RtkGeometry::views(Shape frames, const StatedGeometry& stated) const {
    if (!stated.pixelWidth)
        throw InputError("{} takes the pixel size from the frames' file, which gives none; use a format such as .mha",
                         name_);
    const Vec3 u = stated.across * *stated.pixelWidth,
               v = stated.down * stated.pixelHeight.value_or(*stated.pixelWidth);
    if (std::abs(stated.across.z) + std::abs(stated.down.z) > 1e-6 || (radius_ != 0 && u.y != 0))
        throw InputError("{} can't place frames whose own file turns them out of the detector's plane or axes", name_);
    const Vec3 middle = stated.firstPixel
                            ? *stated.firstPixel + u * (0.5 * (frames.columns - 1)) + v * (0.5 * (frames.rows - 1))
                            : Vec3{};
    std::vector<View> views;
    views.reserve(projections_.size());
    for (const Projection& projection : projections_) {
        Vec3 place = onDetector(projection, middle.x, middle.y), across = u;
        if (radius_ != 0) {
            const double angle = place.x / radius_;
            place = {radius_ * std::sin(angle), place.y, projection.sourceIsocenter - radius_ * std::cos(angle)};
            across = Vec3{std::cos(angle), 0, std::sin(angle)} * u.x;
        }
        const Vec3 source = beam() == Beam::parallel ? Vec3{0, 0, 1} : sourceOf(projection);
        views.push_back(
            {ours(projection, source), ours(projection, place), ours(projection, across), ours(projection, v)});
    }
    return views;
}

bool isRtkGeometry(const std::filesystem::path& path) {
    try {
        return hasExtension(path, ".xml") &&
               lowerCase(readTextInAnyCodePage(path, mostBytes).substr(0, 4096)).find(rootName) != std::string::npos;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace tomodesk
