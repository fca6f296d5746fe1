#include "gui/model/display/view_settings.hpp"

namespace tomodesk::gui {

Page pageOf(Step step) {
    if (step == Step::shape || step == Step::segment) return step == Step::shape ? Page::shape : Page::segment;
    return step == Step::output ? Page::exporting : step == Step::none ? Page::start : static_cast<Page>(step);
}

Scale scaleOf(Pane pane) {
    using enum Pane;
    if (pane == difference || pane == mismatch) return Scale::differences;
    if (pane == projection || pane == sinogram) return Scale::frames;
    return pane <= reference ? Scale::slices : Scale::lineIntegrals;
}

QList<Pane> ViewSettings::allPanes() const {
    using enum Pane;
    switch (page) {
        case Page::start:
        case Page::queue:
            return {};
        case Page::scan:
            return {projection, sinogram};
        case Page::geometry:
            return {scanner, projection, xy};
        case Page::align:
            if (comparesFit && !sweep) return {reference, comparedPlane, difference, opposite};
            return {sweep ? candidate : xy, opposite, xz};
        case Page::correct:
            return {reference, comparedPlane, difference, projection};
        case Page::reconstruct:
            if (hasSlab && wantsSlab && shown == 0) return {besideSlab, slab, xy, xz};
            break;
        default:
            break;
    }
    switch (page == Page::inspect || page >= Page::measure ? arrangement : Arrangement::slices) {
        case Arrangement::oblique:
            return {oblique, xy, xz};
        case Arrangement::compare:
            return {comparedPlane, reference, difference};
        case Arrangement::reprojection:
            return {measured, reprojected, mismatch};
        default:
            return {xy, shown == 0 ? scanner : Pane::rendering, xz, yz};
    }
}

QList<Pane> ViewSettings::panes() const {
    const QList<Pane> all = allPanes();
    return maximised && all.contains(*maximised) ? QList<Pane>{*maximised} : all;
}

Pane ViewSettings::leaderOf(Pane pane) const {
    using enum Pane;
    if (pane == reference || pane == difference) return comparedPlane;
    if (pane == reprojected || pane == mismatch) return measured;
    if (pane == scanner) return projection;
    if (pane == slab) return besideSlab;
    return pane == candidate ? xy : pane;
}

Pane ViewSettings::steppedWith(Pane pane) const {
    const Pane leader = leaderOf(pane);
    return leader == Pane::besideSlab ? Pane::xy : leader;
}

}  // namespace tomodesk::gui
