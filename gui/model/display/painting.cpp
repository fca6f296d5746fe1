#include "gui/model/display/painting.hpp"

namespace tomodesk::gui {
namespace {

/// The two indices that a pixel lies between along one axis; `first` is negative beside the image.
struct Tap {
    Index first = -1, second = -1;
    float share = 0;
};

std::vector<Tap> tapsOf(int pixels, double start, double step, Index count, bool smooth) {
    std::vector<Tap> taps(pixels);
    for (int pixel = 0; pixel < pixels; ++pixel) {
        const double index = start + (pixel + 0.5) * step;
        if (!(index >= -0.5 && index < count - 0.5)) continue;
        const double at = std::clamp<double>(smooth ? index : std::round(index), 0, count - 1);
        const auto first = static_cast<Index>(at);
        taps[pixel] = {first, at > first ? first + 1 : first, static_cast<float>(at - first)};
    }
    return taps;
}

template <class ColourOf>
QImage painted(const Image& image, Index plane, const Raster& raster, bool smooth, ColourOf colourOf) {
    QImage picture(raster.size, QImage::Format_ARGB32_Premultiplied);
    picture.fill(0);
    const QTransform toIndex = (image.indexToPoint() * raster.pointToPixel).inverted();
    const Block block = image.values.block();
    const std::vector<Tap> columns = tapsOf(picture.width(), toIndex.dx(), toIndex.m11(), block.shape.columns, smooth),
                           rows = tapsOf(picture.height(), toIndex.dy(), toIndex.m22(), block.shape.rows, smooth);
    for (int y = 0; y < picture.height(); ++y) {
        if (rows[y].first < 0) continue;
        const float *lower = block.row(plane, rows[y].first), *upper = block.row(plane, rows[y].second);
        auto* pixel = reinterpret_cast<QRgb*>(picture.scanLine(y));
        for (const auto& [left, right, share] : columns) {
            if (left >= 0) {
                const float below = lower[left] + share * (lower[right] - lower[left]),
                            above = upper[left] + share * (upper[right] - upper[left]);
                *pixel = colourOf(below + rows[y].share * (above - below));
            }
            ++pixel;
        }
    }
    return picture;
}

class Palette {
public:
    Palette(Interval range, const ColourMap& colours, int alpha) : low_(range.low), scale_(255 / range.width()) {
        for (int entry = 0; entry < 256; ++entry) {
            QColor colour = colours.at(entry / 255.0);
            colour.setAlpha(alpha);
            table_[entry] = qPremultiply(colour.rgba());
        }
    }

    QRgb operator()(float value) const {
        const double entry = (value - low_) * scale_ + 0.5;
        return table_[entry > 0 ? static_cast<int>(std::min(entry, 255.0)) : 0];
    }

private:
    double low_, scale_;
    std::array<QRgb, 256> table_{};
};

}  // namespace

QImage paintValues(const Image& image, const Raster& raster, Interval window, const ColourMap& colours, bool smooth) {
    if (image.values.shape().planes == 1) return painted(image, 0, raster, smooth, Palette(window, colours, 255));
    const Palette gray(window, colourMaps().front(), 255);
    QImage picture = painted(image, 0, raster, smooth, gray);
    const QImage second = painted(image, 1, raster, smooth, gray);
    for (int y = 0; y < picture.height(); ++y)
        for (int x = 0; x < picture.width(); ++x) {
            const QRgb orange = picture.pixel(x, y), blue = second.pixel(x, y);
            picture.setPixel(x, y, qRgba(qRed(orange), (qRed(orange) + qRed(blue)) / 2, qRed(blue), qAlpha(orange)));
        }
    return picture;
}

QImage paintAbove(const Image& image, const Raster& raster, double threshold, QColor colour) {
    const QRgb rim = colour.rgb();
    colour.setAlpha(95);
    const QRgb filled = qPremultiply(colour.rgba());
    QImage picture = painted(image, 0, raster, true, [=](float value) { return value > threshold ? filled : 0; });
    const qsizetype stride = picture.bytesPerLine() / 4;
    for (int y = 1; y + 1 < picture.height(); ++y) {
        auto* row = reinterpret_cast<QRgb*>(picture.scanLine(y));
        for (int x = 1; x + 1 < picture.width(); ++x)
            if (row[x] != 0 && (row[x - 1] == 0 || row[x + 1] == 0 || row[x - stride] == 0 || row[x + stride] == 0))
                row[x] = rim;
    }
    return picture;
}

QImage paintMap(const Image& map, const Raster& raster, Interval range, const ColourMap& colours) {
    const Palette palette(range, colours, 235);
    return painted(map, 0, raster, false, [&](float value) { return value > 0 ? palette(value) : 0; });
}

}  // namespace tomodesk::gui
