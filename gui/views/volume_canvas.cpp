#include <vtkActor.h>
#include <vtkAxesActor.h>
#include <vtkCamera.h>
#include <vtkCaptionActor2D.h>
#include <vtkColorTransferFunction.h>
#include <vtkContourValues.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkOggTheoraWriter.h>
#include <vtkOrientationMarkerWidget.h>
#include <vtkOutlineSource.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkTextProperty.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QFile>

#include "engine/core/errors.hpp"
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

}  // namespace

struct VolumeCanvas::Scene {
    Volume shown;
    Interval range;
    Rendering rendering;
    vtkNew<vtkRenderer> renderer;
    vtkNew<vtkGPUVolumeRayCastMapper> mapper;
    vtkNew<vtkVolume> volume;
    vtkNew<vtkOutlineSource> box;
    vtkNew<vtkActor> outline;
    std::unique_ptr<LazyVtkWidget> widget;
    vtkNew<vtkOrientationMarkerWidget> compass;

    Vec3 extent() const {
        const Shape size = shown.grid.size;
        return scaled(Vector3<Index>{size.columns - 1, size.rows - 1, size.planes - 1}.as<double>(), shown.grid.voxel);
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

    vtkNew<vtkPolyDataMapper> lines;
    lines->SetInputConnection(scene.box->GetOutputPort());
    scene.outline->SetMapper(lines);
    scene.outline->VisibilityOff();
    scene.outline->GetProperty()->SetColor(0.36, 0.4, 0.47);
    scene.outline->GetProperty()->LightingOff();
    scene.renderer->AddActor(scene.outline);

    vtkNew<vtkAxesActor> axes;
    axes->SetXAxisLabelText("x"), axes->SetYAxisLabelText("y"), axes->SetZAxisLabelText("z");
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
}

VolumeCanvas::~VolumeCanvas() = default;

void VolumeCanvas::present(const Volume& volume, Interval range, const Rendering& rendering) {
    Scene& scene = *scene_;
    const bool sameValues = sameFloats(volume.values, scene.shown.values);
    if (sameValues && range == scene.range && rendering == scene.rendering) return;
    const bool sameGrid = volume.grid == scene.shown.grid;
    scene.shown = volume, scene.range = range, scene.rendering = rendering;
    scene.volume->SetVisibility(static_cast<bool>(volume.values));
    scene.outline->SetVisibility(static_cast<bool>(volume.values));
    scene.widget->redraw();
    if (!volume.values) return;

    // The scene's unit is a voxel: VTK's steps along rays fail for voxels of micrometres in a scene of millimetres.
    const Vec3 voxel = volume.grid.voxel;
    const double unit = std::min({voxel.x, voxel.y, voxel.z});
    const Vec3 extent = scene.extent() / unit;
    if (!sameValues) {
        const auto image = borrowAsImage(volume.values);
        image->SetSpacing(voxel.x / unit, voxel.y / unit, voxel.z / unit);
        scene.mapper->SetInputData(image);
    }
    double bounds[6];
    for (int axis = 0; axis < 3; ++axis) {
        bounds[2 * axis] = rendering.box[axis].low * extent[axis];
        bounds[2 * axis + 1] = rendering.box[axis].high * extent[axis];
    }
    scene.mapper->SetCroppingRegionPlanes(bounds);
    scene.box->SetBounds(bounds);

    vtkVolumeProperty& property = *scene.volume->GetProperty();
    setTransfer(property, transferOf(rendering), range);
    // An opacity is per hundredth of the diagonal, so a preset looks the same at any resolution; or, so that a thin
    // slab shows, per tenth of its thickness.
    property.SetScalarOpacityUnitDistance(
        std::min(length(extent) / 100, std::min({extent.x, extent.y, extent.z}) / 10));
    property.SetShade(rendering.mode != Rendering::Mode::maximum);
    property.GetIsoSurfaceValues()->SetValue(0, range.at(rendering.level));
    scene.mapper->SetBlendMode(rendering.mode == Rendering::Mode::maximum   ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                               : rendering.mode == Rendering::Mode::surface ? vtkVolumeMapper::ISOSURFACE_BLEND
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

QImage VolumeCanvas::turn(double degrees) {
    vtkCamera* camera = scene_->renderer->GetActiveCamera();
    camera->SetViewUp(0, 0, 1);
    camera->Azimuth(degrees);
    scene_->renderer->ResetCameraClippingRange();
    scene_->widget->redraw();
    return scene_->widget->grabFramebuffer();
}

void writeMovie(const QList<QImage>& frames, const QString& path, Progress& progress) {
    const QSize size = frames.front().size();
    vtkNew<vtkImageData> image;
    image->SetDimensions(size.width(), size.height(), 1);
    image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
    vtkNew<vtkOggTheoraWriter> writer;
    writer->SetInputData(image);
    writer->SetFileName(QFile::encodeName(path).constData());
    writer->SetRate(20);
    writer->SetSubsampling(true);  // the only kind that every player knows
    writer->Start();
    for (qsizetype index = 0; index < frames.size() && writer->GetError() == 0 && !progress.stopRequested(); ++index) {
        progress.advance(static_cast<double>(index) / frames.size());
        const QImage frame = frames[index].scaled(size).convertToFormat(QImage::Format_RGB888);
        for (int row = 0; row < size.height(); ++row)
            std::memcpy(image->GetScalarPointer(0, size.height() - 1 - row, 0), frame.constScanLine(row),
                        3 * static_cast<size_t>(size.width()));
        image->Modified();
        writer->Write();
    }
    if (writer->GetError() != 0) throw InputError("could not write the movie {}", path.toStdString());
    writer->End();
    progress.checkpoint();
}

}  // namespace tomodesk::gui
