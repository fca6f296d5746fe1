#include "engine/job/input/line_integrals.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"

namespace tomodesk {
namespace {

/// The views of several scans, one after the other and on one scale.
class JoinedViews final : public ComputedStorage {
public:
    void add(Array values, const ScanSource& source) {
        const Range views = Range{0, values.shape().planes}.shifted(count());
        parts_.push_back(
            {std::move(values), views, static_cast<float>(source.gain), static_cast<float>(source.offset)});
    }
    Index count() const { return parts_.empty() ? 0 : parts_.back().views.end; }

    bool decodesWholePlanes() const override {
        return std::ranges::any_of(parts_, [](const Part& part) { return part.values.storage().decodesWholePlanes(); });
    }

    void readRows(Index plane, Range rows, float* to) const override {
        const Part& part = partOf(plane);
        tomodesk::readRows(part.values, plane - part.views.begin, rows, to);
        if (!part.isScaled()) return;
        for (float& value : std::span(to, rows.size() * part.values.shape().columns))
            value = part.gain * value + part.offset;
    }

    void computeInto(Backend& backend, const Array& wanted, const Array& to) const override {
        const Index step = wanted.storedPlane(1) - wanted.storedPlane(0);
        for (Range planes; planes.end < wanted.shape().planes;) {
            const Index first = wanted.storedPlane(planes.end);
            const Part& part = partOf(first);
            planes = {planes.end, std::min(planes.end + ceilDiv(part.views.end - first, step), wanted.shape().planes)};
            const Array from = part.values.everyNthPlane(first - part.views.begin, step), target = to.planes(planes);
            bring(backend, from.planes({0, planes.size()}).rows(wanted.storedRows()), target);
            if (part.isScaled())
                backend.apply(Rescale{.factor = part.gain, .offset = part.offset}, {&target, 1}, {0, planes.size()});
        }
    }

private:
    struct Part {
        Array values;
        Range views;
        float gain, offset;

        bool isScaled() const { return gain != 1 || offset != 0; }
    };

    const Part& partOf(Index view) const {
        return *std::ranges::find_if(parts_, [&](const Part& part) { return view < part.views.end; });
    }

    std::vector<Part> parts_;
};

}  // namespace

LineIntegrals LineIntegrals::of(const ScanSource& source, Progress& progress, const Card& card) {
    LineIntegrals made;
    const auto corrected = [&](const ScanSource& scan) {
        return made.scans.emplace_back(scan.stored, scan.preparation, progress, card).corrected();
    };
    if (source.joined.empty()) {
        made.values = corrected(source);
        return made;
    }
    const auto views = std::make_shared<JoinedViews>();
    const Index count = std::ssize(source.joined);
    for (Index k = 0; k < count; ++k) {
        const Progress::Part part(progress, 1.0 * k / count, (k + 1.0) / count);
        const ScanSource& scan = source.joined[k];
        views->add(corrected(scan), scan);
    }
    made.values = {views, source.shape()};
    return made;
}

}  // namespace tomodesk
