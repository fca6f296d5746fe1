// Shared by the files that use VTK; include it nowhere else.
#pragma once

#include <QVTKOpenGLNativeWidget.h>
#include <vtkFloatArray.h>
#include <vtkImageData.h>
#include <vtkPointData.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>

#include <QVBoxLayout>

#include "gui/views/canvas.hpp"

namespace tomodesk::gui {

/// Shares the floats of a dense array in host memory, which the caller keeps alive. A row has `components` floats for
/// each voxel.
inline vtkSmartPointer<vtkImageData> borrowAsImage(const Array& array, int components = 1) {
    const Shape shape = array.shape();
    vtkNew<vtkFloatArray> scalars;
    scalars->SetNumberOfComponents(components);
    scalars->SetArray(array.block().data, shape.count(), 1);
    auto image = vtkSmartPointer<vtkImageData>::New();
    image->SetDimensions(shape.columns / components, shape.rows, shape.planes);
    image->GetPointData()->SetScalars(scalars);
    return image;
}

inline bool sameFloats(const Array& a, const Array& b) {
    return a && b ? a.block().data == b.block().data && a.shape() == b.shape() : !a && !b;
}

/// Draws its scene when Qt next paints it, so that many changes cost one frame.
class LazyVtkWidget : public QVTKOpenGLNativeWidget {
public:
    LazyVtkWidget(QWidget* parent, vtkRenderer* renderer) : QVTKOpenGLNativeWidget(parent) {
        renderer->SetBackground(viewBackground.redF(), viewBackground.greenF(), viewBackground.blueF());
        renderWindow()->SetMultiSamples(0);
        renderWindow()->AddRenderer(renderer);
        auto* layout = new QVBoxLayout(parent);
        layout->setContentsMargins({});
        layout->addWidget(this);
    }

    void redraw() {
        stale_ = true;
        update();
    }

protected:
    void resizeGL(int /*width*/, int /*height*/) override { stale_ = true; }

    void paintGL() override {
        if (std::exchange(stale_, false)) renderWindow()->Render();
        QVTKOpenGLNativeWidget::paintGL();
    }

private:
    bool stale_ = false;
};

}  // namespace tomodesk::gui
