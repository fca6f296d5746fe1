#include "gui/views/cut_faces.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkShaderProperty.h>
#include <vtkTexture.h>

#include <atomic>

namespace tomodesk::gui {
namespace {

constexpr int entries = 256;
using Colours = std::array<QRgb, entries>;

/// Over the range of the content or of its layer. An alpha above a half is solid.
Colours coloursOf(const VolumeCanvas::Content& content) {
    const Rendering& rendering = content.rendering;
    Colours colours{};
    for (int entry = 0; entry < entries; ++entry) {
        const double at = entry / (entries - 1.0);
        if (content.layer) {
            colours[entry] = gui::coloursOf(*content.layer).at(at).rgb();
            continue;
        }
        TransferPoint point = transferAt(rendering.transfer, at);
        if (rendering.mode == Rendering::Mode::surface)
            point = {at, std::clamp(0.5 + 8 * (at - rendering.level.value()), 0.0, 1.0), 0xe8d8b8};
        // Darker for lower values, so that the face shows what the slice would.
        QColor colour = point.colour.darker(qRound(100 / std::min(1.0, 0.25 + at)));
        colour.setAlphaF(point.opacity);
        colours[entry] = colour.rgba();
    }
    return colours;
}

/// Null if nothing of the face is solid.
vtkSmartPointer<vtkImageData> textureOf(const VolumeCanvas::Content& content, const Colours& colours, int axis,
                                        Vector3<Index> first, Vector3<Index> last) {
    const int across = (axis + 1) % 3, along = (axis + 2) % 3;
    const Layer* layer = content.layer.get();
    const Block block = (layer != nullptr ? layer->pairs : content.volume.values).block();
    const Interval range = layer != nullptr ? layer->range : content.range;
    const double scale = (entries - 1) / range.width();
    auto image = vtkSmartPointer<vtkImageData>::New();
    image->SetDimensions(last[across] - first[across] + 1, last[along] - first[along] + 1, 1);
    image->AllocateScalars(VTK_UNSIGNED_CHAR, 4);
    auto* const texels = static_cast<uchar*>(image->GetScalarPointer());
    const Vector3<Index> strides{layer != nullptr ? 2 : 1, block.shape.columns, block.planeStride};
    const Index width = image->GetDimensions()[0], step = strides[across];
    std::atomic<bool> solid = false;
    tbb::parallel_for(Index{0}, Index{image->GetDimensions()[1]}, [&](Index line) {
        const float* value = block.data + dot(first, strides) + line * strides[along];
        uchar* bytes = texels + 4 * line * width;
        int mostAlpha = 0;
        for (Index k = 0; k < width; ++k, value += step) {
            const QRgb colour = colours[static_cast<int>(std::clamp((*value - range.low) * scale, 0.0, entries - 1.0))];
            const int alpha = layer != nullptr ? static_cast<int>(255 * value[1]) : qAlpha(colour);
            for (const int part : {qRed(colour), qGreen(colour), qBlue(colour), alpha}) *bytes++ = part;
            mostAlpha = std::max(mostAlpha, alpha);
        }
        if (mostAlpha > entries / 2) solid = true;
    });
    return solid ? image : nullptr;
}

}  // namespace

const ColourMap& coloursOf(const Layer& layer) {
    static const ColourMap material{"Material", {0xf0a868, 0xf0a868}};
    return layer.name.isEmpty() ? material : sizeColourMap();
}

CutFaces::CutFaces() {
    for (Face& face : faces_) {
        vtkNew<vtkPolyDataMapper> mapper;
        mapper->SetInputConnection(face.plane->GetOutputPort());
        vtkNew<vtkTexture> texture;
        texture->InterpolateOn();
        texture->SetWrap(vtkTexture::ClampToEdge);
        face.actor->SetMapper(mapper);
        face.actor->SetTexture(texture);
        face.actor->VisibilityOff();
        face.actor->GetProperty()->SetAmbient(0.65);
        face.actor->GetProperty()->SetDiffuse(0.4);
        // Only what is opaque ends the volume's rays, so the rest of a face is left out and not blended.
        face.actor->ForceOpaqueOn();
        face.actor->GetShaderProperty()->AddFragmentShaderReplacement(
            "//VTK::TCoord::Impl", true,
            "//VTK::TCoord::Impl\nif (gl_FragData[0].a < 0.5) discard;\ngl_FragData[0].a = 1.0;\n", false);
    }
}

void CutFaces::addTo(vtkRenderer& renderer) {
    for (Face& face : faces_) renderer.AddActor(face.actor);
}

void CutFaces::present(const VolumeCanvas::Content& content, Vec3 spacing) {
    for (Face& face : faces_) face.actor->VisibilityOff();
    if (!content.volume.values || (content.rendering.mode == Rendering::Mode::maximum && !content.layer)) return;
    const Colours colours = coloursOf(content);
    const Shape size = content.volume.grid.size;
    const Vec3 lastIndex = Vector3<Index>{size.columns - 1, size.rows - 1, size.planes - 1}.as<double>();
    Vec3 low, high;
    Vector3<Index> first, last;
    for (int axis = 0; axis < 3; ++axis) {
        low[axis] = content.rendering.box[axis].low * lastIndex[axis];
        high[axis] = content.rendering.box[axis].high * lastIndex[axis];
        first[axis] = std::llround(low[axis]);
        last[axis] = std::llround(high[axis]);
    }
    for (int side = 0; side < 6; ++side) {
        const int axis = side / 2;
        Vector3<Index> start = first;
        if (side % 2 == 1) start[axis] = last[axis];
        const auto image = textureOf(content, colours, axis, start, last);
        if (image == nullptr) continue;
        // Each texel is centered on its voxel, and the face lies a step before the rays, which may overshoot by that.
        Vec3 origin = first.as<double>() - Vec3{0.5, 0.5, 0.5};
        origin[axis] = side % 2 == 1 ? high[axis] + 1 : low[axis] - 1;
        const auto corner = [&](int along) {
            Vec3 index = origin;
            if (along != axis) index[along] = last[along] + 0.5;
            const Vec3 position = scaled(index, spacing);
            return std::array{position.x, position.y, position.z};
        };
        Face& face = faces_[side];
        face.plane->SetOrigin(corner(axis).data());
        face.plane->SetPoint1(corner((axis + 1) % 3).data());
        face.plane->SetPoint2(corner((axis + 2) % 3).data());
        face.actor->GetTexture()->SetInputData(image);
        face.actor->VisibilityOn();
    }
}

}  // namespace tomodesk::gui
