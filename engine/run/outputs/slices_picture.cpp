#include "engine/run/outputs/slices_picture.hpp"

#include <algorithm>

#include "engine/io/picture.hpp"
#include "engine/run/outputs/middle_slices.hpp"

namespace tomodesk {

void writeSlicesPicture(const std::filesystem::path& file, const Array& volume, const Grid& grid, bool overwrite) {
    constexpr Index gap = 8, leastSide = 256, mostSide = 4096;
    Progress unheard;
    const std::array panels = middlePanels(volume, grid, leastSide, mostSide, unheard).panels;
    const auto [black, white] = greyWindow(panels);
    const double scale = white > black ? 255 / (double{white} - black) : 0;
    const Index width = panels[0].width + panels[1].width + panels[2].width + 2 * gap;
    const Index height = std::max(panels[0].height, panels[1].height);
    std::vector<std::uint8_t> pixels(width * height);
    Index left = 0;
    for (const SlicePanel& panel : panels) {
        const Index top = (height - panel.height) / 2;
        for (Index k = 0; k < std::ssize(panel.values); ++k)
            pixels[(top + k / panel.width) * width + left + k % panel.width] =
                static_cast<std::uint8_t>(std::clamp((panel.values[k] - black) * scale + 0.5, 0.0, 255.0));
        left += panel.width + gap;
    }
    writeGreyPng(file, pixels, width, overwrite);
}

}  // namespace tomodesk
