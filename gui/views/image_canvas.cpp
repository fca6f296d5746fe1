#include <vtkCamera.h>
#include <vtkImageProperty.h>
#include <vtkImageSlice.h>
#include <vtkImageSliceMapper.h>
#include <vtkLookupTable.h>
#include <vtkSMPTools.h>

#include <QCoreApplication>
#include <QSurfaceFormat>

#include "gui/views/vtk_parts.hpp"

namespace tomodesk::gui {
namespace {

/// The first plane in orange and the second in blue, which add up to gray where they agree.
vtkSmartPointer<vtkImageData> inTwoColours(const Block& planes) {
    auto image = vtkSmartPointer<vtkImageData>::New();
    image->SetDimensions(planes.shape.columns, planes.shape.rows, 1);
    image->AllocateScalars(VTK_FLOAT, 3);
    auto* colour = static_cast<float*>(image->GetScalarPointer());
    const float *first = planes.row(0, 0), *second = planes.row(1, 0);
    for (Index at = 0; at < planes.shape.planeSize(); ++at, colour += 3) {
        colour[0] = first[at];
        colour[1] = (first[at] + second[at]) / 2;
        colour[2] = second[at];
    }
    return image;
}

vtkSmartPointer<vtkLookupTable> tableOf(const ColourMap& map) {
    constexpr int entries = 256;
    auto table = vtkSmartPointer<vtkLookupTable>::New();
    table->SetNumberOfTableValues(entries);
    for (int entry = 0; entry < entries; ++entry) {
        const QColor colour = map.at(entry / (entries - 1.0));
        table->SetTableValue(entry, colour.redF(), colour.greenF(), colour.blueF());
    }
    return table;
}

}  // namespace

void prepareOpenGl() {
    QSurfaceFormat::setDefaultFormat(QVTKOpenGLNativeWidget::defaultFormat());
    QCoreApplication::setAttribute(Qt::AA_ShareOpenGLContexts);
    // VTK finds the range of each new volume while the main thread waits.
    vtkSMPTools::SetBackend("TBB");
}

struct ImageCanvas::Scene {
    Content shown;
    QSize size;
    vtkNew<vtkRenderer> renderer;
    vtkNew<vtkImageSliceMapper> mapper;
    vtkNew<vtkImageSlice> slice;
    std::unique_ptr<LazyVtkWidget> widget;
};

ImageCanvas::ImageCanvas(QWidget* parent) : QWidget(parent), scene_(std::make_unique<Scene>()) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    scene_->widget = std::make_unique<LazyVtkWidget>(this, scene_->renderer);
    scene_->widget->setFocusPolicy(Qt::NoFocus);
    scene_->mapper->BorderOn();
    scene_->slice->SetMapper(scene_->mapper);
    scene_->slice->VisibilityOff();
    scene_->renderer->AddViewProp(scene_->slice);
    scene_->renderer->GetActiveCamera()->ParallelProjectionOn();
}

ImageCanvas::~ImageCanvas() = default;

void ImageCanvas::present(const Content& content) {
    Scene& scene = *scene_;
    const Content& shown = scene.shown;
    const bool sameValues = sameFloats(content.values, shown.values), sameColours = content.colours == shown.colours;
    if (sameValues && sameColours && content.indexToWidget == shown.indexToWidget && content.window == shown.window &&
        content.smooth == shown.smooth && size() == scene.size)
        return;

    vtkImageProperty* property = scene.slice->GetProperty();
    scene.slice->SetVisibility(static_cast<bool>(content.values));
    if (content.values && !(sameValues && sameColours)) {
        const bool overlay = content.values.shape().planes == 2;
        scene.mapper->SetInputData(overlay ? inTwoColours(content.values.block()) : borrowAsImage(content.values));
        property->SetLookupTable(overlay ? nullptr : tableOf(content.colours));
    }
    property->SetColorWindow(content.window.width());
    property->SetColorLevel(content.window.middle());
    property->SetInterpolationType(content.smooth ? VTK_LINEAR_INTERPOLATION : VTK_NEAREST_INTERPOLATION);

    // The scene's units are the widget's pixels, with y up.
    const QTransform& place = content.indexToWidget;
    scene.slice->SetScale(place.m11(), -place.m22(), 1);
    scene.slice->SetPosition(place.dx() - width() / 2.0, height() / 2.0 - place.dy(), 0);
    vtkCamera* camera = scene.renderer->GetActiveCamera();
    camera->SetParallelScale(std::max(height(), 1) / 2.0);
    camera->SetClippingRange(0.5, 1.5);

    scene.shown = content;
    scene.size = size();
    scene.widget->redraw();
}

}  // namespace tomodesk::gui
