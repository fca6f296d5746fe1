// Projects a cube, reconstructs it, and saves the volume under the name that is given.
#include <iostream>
#include <tomodesk/tomodesk.hpp>

namespace td = tomodesk::api;

int main(int count, char** arguments) try {
    if (count != 2) throw std::invalid_argument("usage: example VOLUME.mha");
    const td::Geometry geometry(
        {{"detector", {64, 64}}, {"views", 96}, {"pixel-size", 1}, {"source-axis", 100}, {"source-detector", 200}});
    const td::Projector projector(geometry);
    const td::Grid& grid = projector.grid();

    std::vector<float> volume(td::count(grid.shape())), stack(td::count(geometry.shape()));
    for (int z = 20; z < 44; ++z)
        for (int y = 20; y < 44; ++y)
            for (int x = 20; x < 44; ++x) volume[(z * 64 + y) * 64 + x] = 0.02f;
    projector.project({volume.data(), grid.shape()}, {stack.data(), geometry.shape()});

    const td::Scan scan({stack.data(), geometry.shape()}, geometry.options());
    const td::Result result =
        scan.with({{"values", "attenuation"}, {"filter", "hann"}}).reconstruct({volume.data(), grid.shape()});
    td::save(arguments[1], {volume.data(), grid.shape()}, result.grid);
    std::cout << volume[(32 * 64 + 32) * 64 + 32] << " per mm in the middle, on " << result.device << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
