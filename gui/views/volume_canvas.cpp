#include <vtkActor.h>
#include <vtkAxesActor.h>
#include <vtkBoxRepresentation.h>
#include <vtkBoxWidget2.h>
#include <vtkCamera.h>
#include <vtkCaptionActor2D.h>
#include <vtkColorTransferFunction.h>
#include <vtkContourValues.h>
#include <vtkGPUVolumeRayCastMapper.h>

#include <vtkOrientationMarkerWidget.h>
#include <vtkOutlineSource.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkShaderProperty.h>
#include <vtkTextProperty.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QKeyEvent>

#include "gui/views/cut_faces.hpp"
#include "gui/views/vtk_parts.hpp"

namespace tomodesk::gui {
namespace {

QList<TransferPoint> transferOf(const Rendering& rendering) {
    switch (rendering.mode) {
        case Rendering::Mode::maximum:
            return {{0.15, 0, Qt::black}, {0.2, 1, 0x181818}, {1, 1, Qt::white}};
        case Rendering::Mode::surface:
            return {{0, 1, 0xe8d8b8}, {1, 1, 0xe8d8b8}};
        default:
            return rendering.transfer;
    }
}

void setTransfer(vtkVolumeProperty& property, const QList<TransferPoint>& points, Interval range) {
    vtkNew<vtkColorTransferFunction> colours;
    vtkNew<vtkPiecewiseFunction> opacities;
    for (const auto& [at, opacity, colour] : points) {
        colours->AddRGBPoint(range.at(at), colour.redF(), colour.greenF(), colour.blueF());
        opacities->AddPoint(range.at(at), opacity);
    }
    property.SetColor(colours);
    property.SetScalarOpacity(opacities);
}

/// The first of each pair of values gives the color, and the second the opacity.
void setTransfer(vtkVolumeProperty& property, const Layer& layer) {
    vtkNew<vtkColorTransferFunction> colours;
    vtkNew<vtkPiecewiseFunction> opacities;
    colours->AddRGBPoint(-1e-3 * layer.range.high, 0.75, 0.8, 0.88);
    const QList<QColor>& stops = coloursOf(layer).stops;
    for (qsizetype at = 0; at < stops.size(); ++at)
        colours->AddRGBPoint(layer.range.at(at / (stops.size() - 1.0)), stops[at].redF(), stops[at].greenF(),
                             stops[at].blueF());
    for (const auto& [at, opacity] : layerOpacities) opacities->AddPoint(at, opacity);
    property.SetColor(colours);
    property.SetScalarOpacity(opacities);
}

/// VTK takes the normals from the first of a pair, and a layer's colors have no surface.
void shadeByComponent(vtkVolume& volume, int component) {
    volume.GetShaderProperty()->AddFragmentShaderReplacement(
        "computeGradient(g_dataPos, component,", false, fmt::format("computeGradient(g_dataPos, {},", component), true);
}

}  // namespace

struct VolumeCanvas::Scene {
    Volume shown;
    Interval range;
    Rendering rendering;
    LayerPointer layer;
    CutFaces cuts;
    vtkNew<vtkRenderer> renderer;
    vtkNew<vtkGPUVolumeRayCastMapper> mapper;
    vtkNew<vtkVolume> volume;
    vtkNew<vtkOutlineSource> box;
    vtkNew<vtkActor> outline;
    std::unique_ptr<LazyVtkWidget> widget;
    vtkNew<vtkOrientationMarkerWidget> compass;
    vtkNew<vtkBoxRepresentation> faces;
    vtkNew<vtkBoxWidget2> handles;
    VolumeCanvas* canvas = nullptr;

    /// The scene's unit is a voxel: VTK's steps along rays fail for voxels of micrometers in a scene of millimeters.
    Vec3 spacing() const {
        const Vec3 voxel = shown.grid.voxel;
        return voxel / std::min({voxel.x, voxel.y, voxel.z});
    }
    Vec3 extent() const {
        const Shape size = shown.grid.size;
        return scaled(Vector3<Index>{size.columns - 1, size.rows - 1, size.planes - 1}.as<double>(), spacing());
    }
    std::array<double, 6> bounds() const {
        std::array<double, 6> ends{};
        for (int axis = 0; axis < 3; ++axis) {
            ends[2 * axis] = rendering.box[axis].low * extent()[axis];
            ends[2 * axis + 1] = rendering.box[axis].high * extent()[axis];
        }
        return ends;
    }

    void dragged() {
        constexpr double thinnest = 0.01;
        std::array<Interval, 3> kept;
        for (int axis = 0; axis < 3; ++axis) {
            const auto share = [&](int end) { return faces->GetBounds()[2 * axis + end] / extent()[axis]; };
            kept[axis].low = std::clamp(share(0), 0.0, 1 - thinnest);
            kept[axis].high = std::min(std::max(share(1), kept[axis].low + thinnest), 1.0);
        }
        canvas->clipped(kept);
        faces->PlaceWidget(bounds().data());
    }
};

VolumeCanvas::VolumeCanvas(QWidget* parent) : QWidget(parent), scene_(std::make_unique<Scene>()) {
    Scene& scene = *scene_;
    scene.widget = std::make_unique<LazyVtkWidget>(this, scene.renderer);
    scene.widget->setFocusPolicy(Qt::NoFocus);  // VTK's own keys would change the view behind the model's back
    scene.mapper->UseJitteringOn();
    scene.mapper->CroppingOn();
    scene.volume->SetMapper(scene.mapper);
    scene.volume->VisibilityOff();
    vtkVolumeProperty* property = scene.volume->GetProperty();
    property->SetInterpolationTypeToLinear();
    property->SetAmbient(0.35);
    property->SetDiffuse(0.75);
    property->SetSpecular(0.2);
    property->SetSpecularPower(25);
    scene.renderer->AddVolume(scene.volume);
    scene.cuts.addTo(*scene.renderer);

    vtkNew<vtkPolyDataMapper> lines;
    lines->SetInputConnection(scene.box->GetOutputPort());
    scene.outline->SetMapper(lines);
    scene.outline->VisibilityOff();
    scene.outline->GetProperty()->SetColor(0.36, 0.4, 0.47);
    scene.outline->GetProperty()->LightingOff();
    scene.renderer->AddActor(scene.outline);

    vtkNew<vtkAxesActor> axes;
    axes->SetXAxisLabelText("x");
    axes->SetYAxisLabelText("y");
    axes->SetZAxisLabelText("z");
    for (vtkCaptionActor2D* label :
         {axes->GetXAxisCaptionActor2D(), axes->GetYAxisCaptionActor2D(), axes->GetZAxisCaptionActor2D()}) {
        label->GetCaptionTextProperty()->ItalicOff();
        label->GetCaptionTextProperty()->ShadowOff();
    }
    scene.compass->SetOrientationMarker(axes);
    scene.compass->SetInteractor(scene.widget->interactor());
    scene.compass->SetViewport(0, 0, 0.2, 0.26);
    scene.compass->EnabledOn();
    scene.compass->InteractiveOff();

    scene.canvas = this;
    scene.faces->SetPlaceFactor(1);
    scene.faces->OutlineCursorWiresOff();
    scene.faces->GetOutlineProperty()->SetColor(0.36, 0.78, 1);
    scene.faces->GetOutlineProperty()->SetLineWidth(1);
    scene.faces->GetHandleProperty()->SetColor(0.36, 0.78, 1);
    scene.handles->SetRepresentation(scene.faces);
    scene.handles->SetInteractor(scene.widget->interactor());
    scene.handles->SetDefaultRenderer(scene.renderer);
    scene.handles->RotationEnabledOff();
    scene.handles->ScalingEnabledOff();
    scene.handles->TranslationEnabledOff();
    scene.handles->AddObserver(vtkCommand::InteractionEvent, &scene, &Scene::dragged);
    setFocusPolicy(Qt::StrongFocus);
}

VolumeCanvas::~VolumeCanvas() = default;

void VolumeCanvas::present(const Content& content) {
    Scene& scene = *scene_;
    const auto& [volume, range, rendering, layer] = content;
    const bool sameValues = sameFloats(volume.values, scene.shown.values) && layer == scene.layer;
    if (sameValues && range == scene.range && rendering == scene.rendering) return;
    scene.layer = layer;
    const bool sameGrid = volume.grid == scene.shown.grid;
    scene.shown = volume;
    scene.range = range;
    scene.rendering = rendering;
    scene.volume->SetVisibility(static_cast<bool>(volume.values));
    scene.outline->SetVisibility(static_cast<bool>(volume.values));
    scene.widget->redraw();
    scene.cuts.present(content, scene.spacing());
    if (!volume.values) return scene.handles->Off();

    const Vec3 spacing = scene.spacing(), extent = scene.extent();
    if (!sameValues) {
        const auto image = layer ? borrowAsImage(layer->pairs, 2) : borrowAsImage(volume.values);
        image->SetSpacing(spacing.x, spacing.y, spacing.z);
        scene.mapper->SetInputData(image);
    }
    std::array<double, 6> bounds = scene.bounds();
    scene.mapper->SetCroppingRegionPlanes(bounds.data());
    scene.box->SetBounds(bounds.data());
    scene.faces->PlaceWidget(bounds.data());
    scene.handles->SetEnabled(rendering.handles);

    vtkVolumeProperty& property = *scene.volume->GetProperty();
    const Rendering::Mode mode = layer ? Rendering::Mode::shaded : rendering.mode;
    property.SetIndependentComponents(layer == nullptr);
    if (!sameValues) shadeByComponent(*scene.volume, layer ? 1 : 0);
    if (layer)
        setTransfer(property, *layer);
    else
        setTransfer(property, transferOf(rendering), range);
    // An opacity is per hundredth of the diagonal, so a preset looks the same at any resolution; or, so that a thin
    // slab shows, per tenth of its thickness.
    property.SetScalarOpacityUnitDistance(
        std::min(length(extent) / 100, std::min({extent.x, extent.y, extent.z}) / 10));
    property.SetShade(mode != Rendering::Mode::maximum);
    property.GetIsoSurfaceValues()->SetValue(0, range.at(rendering.level.value()));
    scene.mapper->SetBlendMode(mode == Rendering::Mode::maximum   ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                               : mode == Rendering::Mode::surface ? vtkVolumeMapper::ISOSURFACE_BLEND
                                                                  : vtkVolumeMapper::COMPOSITE_BLEND);
    if (!sameGrid) resetCamera();
}

void VolumeCanvas::resetCamera() {
    vtkCamera* camera = scene_->renderer->GetActiveCamera();
    camera->SetFocalPoint(0, 0, 0);
    camera->SetPosition(0.6, -1, 0.5);
    camera->SetViewUp(0, 0, 1);
    scene_->renderer->ResetCamera();

    scene_->widget->redraw();
}

void VolumeCanvas::turn(double degrees) {
    vtkCamera* camera = scene_->renderer->GetActiveCamera();
    camera->SetViewUp(0, 0, 1);
    camera->Azimuth(degrees);
    scene_->renderer->ResetCameraClippingRange();
    scene_->widget->redraw();
}

std::pair<QImage, double> VolumeCanvas::picture(QSize size, bool toScale) {
    Scene& scene = *scene_;
    vtkRenderWindow& target = *scene.widget->renderWindow();
    vtkCamera& camera = *scene.renderer->GetActiveCamera();
    const QSize onScreen(target.GetSize()[0], target.GetSize()[1]);
    // A frame that is narrower than the view still holds all of its width.
    const double widening = std::max(1.0, 1.0 * size.height() / size.width()), angle = camera.GetViewAngle();
    const double slope = widening * std::tan(qDegreesToRadians(angle / 2)), halfHeight = camera.GetDistance() * slope;
    camera.SetViewAngle(2 * qRadiansToDegrees(std::atan(slope)));
    camera.SetParallelScale(halfHeight);
    camera.SetParallelProjection(toScale);
    scene.handles->Off();
    scene.widget->makeCurrent();
    target.SetSize(size.width(), size.height());
    target.Render();
    vtkNew<vtkUnsignedCharArray> pixels;
    target.GetPixelData(0, 0, size.width() - 1, size.height() - 1, 1, pixels);
    const QImage image =
        QImage(pixels->GetPointer(0), size.width(), size.height(), 3 * qsizetype{size.width()}, QImage::Format_RGB888)
            .flipped();
    target.SetSize(onScreen.width(), onScreen.height());
    camera.SetViewAngle(angle);
    camera.ParallelProjectionOff();
    scene.handles->SetEnabled(scene.rendering.handles && scene.shown.values);
    scene.widget->redraw();
    const double mmPerUnit = scene.shown.grid.voxel.x / scene.spacing().x;
    return {image, toScale && scene.shown.values ? size.height() / (2 * halfHeight * mmPerUnit) : 0};
}

void VolumeCanvas::keyPressEvent(QKeyEvent* event) {
    const auto step = cameraStep(event->key());
    if (!step) return QWidget::keyPressEvent(event);
    vtkCamera* camera = scene_->renderer->GetActiveCamera();
    camera->Azimuth(-step->first.x());
    camera->Elevation(step->first.y());
    camera->OrthogonalizeViewUp();
    camera->Dolly(step->second);
    scene_->renderer->ResetCameraClippingRange();
    scene_->widget->redraw();
}

std::optional<std::pair<QPointF, double>> cameraStep(int key) {
    static const std::map<int, std::pair<QPointF, double>> steps{
        {Qt::Key_Left, {{-10, 0}, 1}}, {Qt::Key_Right, {{10, 0}, 1}}, {Qt::Key_Up, {{0, -10}, 1}},
        {Qt::Key_Down, {{0, 10}, 1}},  {Qt::Key_Plus, {{}, 1.25}},    {Qt::Key_Minus, {{}, 0.8}}};
    return steps.contains(key) ? std::optional(steps.at(key)) : std::nullopt;
}

}  // namespace tomodesk::gui
