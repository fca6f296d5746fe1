#include "engine/run/outputs/finished_volume.hpp"

namespace tomodesk {

const Volume& FinishedVolume::volume() {
    if (!volume_) {
        volume_ = open_();
        inputs_.emplace(volume_->files);
    }
    return *volume_;
}

const Analysis& FinishedVolume::analysis() {
    if (!analysis_)
        analysis_ =
            analyzeVolume({volume().values, volume().grid, volume().unit, volume().original}, job, memory, progress);
    inputs_->checkUnchanged();
    return *analysis_;
}

const Thickness& FinishedVolume::thickness() {
    if (!analysis().measures.thickness) {
        progress.beginStage("thickness");
        analysis_->measures.thickness = localThickness(analysis_->segmentation, memory, progress);
    }
    return *analysis().measures.thickness;
}

std::optional<Measures> FinishedVolume::measures() const {
    if (!analysis_) return {};
    Measures numbers = analysis_->measures;
    if (numbers.thickness) numbers.thickness->map = {};
    return numbers;
}

}  // namespace tomodesk
