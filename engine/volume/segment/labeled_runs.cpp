#include "engine/volume/segment/labeled_runs.hpp"

#include "engine/core/read_only_storage.hpp"

namespace tomodesk {
namespace {

class PaintedStorage final : public ReadOnlyStorage {
public:
    PaintedStorage(std::shared_ptr<const LabeledRuns> runs, Index columns, std::vector<float> byLabel)
        : runs_(std::move(runs)), columns_(columns), byLabel_(std::move(byLabel)) {}

    void readRows(Index plane, Range rows, float* to) const override {
        const LabeledRuns::Rows runs = runs_->read(plane, rows);
        for (Index y = rows.begin; y < rows.end; ++y, to += columns_) {
            std::fill_n(to, columns_, byLabel_[0]);
            forEachRun(runs[y],
                       [&](Range run, Label label) { std::fill_n(to + run.begin, run.size(), byLabel_[label]); });
        }
    }

private:
    std::shared_ptr<const LabeledRuns> runs_;
    Index columns_;
    std::vector<float> byLabel_;
};

}  // namespace

RunRow PlaneRuns::row(Index y) const {
    if (y < 0 || y + 1 >= std::ssize(starts)) return {};
    return RunRow(runs).subspan(starts[y], starts[y + 1] - starts[y]);
}

void LabeledRuns::set(Index plane, const PlaneRuns& made, Shelf& shelf) {
    planes_[plane] = {};
    if (!made.runs.empty()) planes_[plane] = {shelf.put(made.starts), shelf.put(made.runs)};
}

LabeledRuns::Rows LabeledRuns::read(Index plane, Range rows) const {
    Rows read;
    if (plane < 0 || plane >= shape_.planes || planes_[plane].runs.size() == 0) return read;
    read.rows_ = rows;
    read.starts_ = planes_[plane].starts.read({rows.begin, rows.end + 1}, read.ownStarts_);
    read.runs_ = planes_[plane].runs.read({read.starts_.front(), read.starts_.back()}, read.ownRuns_);
    return read;
}

Index LabeledRuns::count(Range planes) const {
    planes = planes.within({0, shape_.planes});
    Index sum = 0;
    for (Index z = planes.begin; z < planes.end; ++z) sum += planes_[z].runs.size();
    return sum;
}

Array Segmentation::painted(std::vector<float> byLabel) const {
    require(byLabel.size() == pieces.size(), "each piece has a value");
    return {std::make_shared<PaintedStorage>(runs, grid.size.columns, std::move(byLabel)), grid.size};
}

}  // namespace tomodesk
