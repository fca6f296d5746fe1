// For the files that use VTK only.
#pragma once

#include <vtkActor.h>
#include <vtkPlaneSource.h>

#include "gui/views/vtk_parts.hpp"

namespace tomodesk::gui {

/// How opaque the second of a layer's pairs of values is drawn: the material around pores is a faint veil.
constexpr std::pair<double, double> layerOpacities[]{{0.1, 0}, {0.2, 0.02}, {0.45, 0.02}, {0.6, 1}};

const ColourMap& coloursOf(const Layer& layer);

/// Closes the sides of the clipping box where they cut something opaque. Rays that start inside a material would show
/// only its noise.
class CutFaces {
public:
    CutFaces();

    void addTo(vtkRenderer& renderer);
    /// `spacing` is that of the volume's voxels in the scene.
    void present(const VolumeCanvas::Content& content, Vec3 spacing);

private:
    struct Face {
        vtkNew<vtkPlaneSource> plane;
        vtkNew<vtkActor> actor;
    };

    std::array<Face, 6> faces_;
};

}  // namespace tomodesk::gui
