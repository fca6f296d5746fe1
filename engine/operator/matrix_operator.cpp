#include <algorithm>
#include <numeric>

#include "engine/operator/matrix_size.hpp"
#include "engine/operator/system_matrix.hpp"

namespace tomodesk {
namespace {

SparseMatrix transposed(const SparseMatrix& matrix) {
    SparseMatrix result{matrix.columns, matrix.rows, std::vector<Index>(matrix.columns + 1), matrix.column,
                        matrix.value};
    for (const Index column : matrix.column) ++result.rowStart[column + 1];
    std::partial_sum(result.rowStart.begin(), result.rowStart.end(), result.rowStart.begin());
    std::vector<Index> next = result.rowStart;
    for (Index row = 0; row < matrix.rows; ++row)
        for (Index k = matrix.rowStart[row]; k < matrix.rowStart[row + 1]; ++k) {
            const Index at = next[matrix.column[k]]++;
            result.column[at] = static_cast<std::int32_t>(row);
            result.value[at] = matrix.value[k];
        }
    return result;
}

void appendRows(SparseMatrix& to, const SparseMatrix& from, Range rows) {
    const Index first = from.rowStart[rows.begin], last = from.rowStart[rows.end], shift = to.rowStart.back() - first;
    to.column.insert(to.column.end(), from.column.begin() + first, from.column.begin() + last);
    to.value.insert(to.value.end(), from.value.begin() + first, from.value.begin() + last);
    for (Index row = rows.begin; row < rows.end; ++row) to.rowStart.push_back(from.rowStart[row + 1] + shift);
    to.rows += rows.size();
}

class MatrixOperator final : public Operator {
public:
    MatrixOperator(Workspace workspace, SparseMatrix matrix, Shape volume, Shape stack)
        : workspace_(std::move(workspace)),
          volume_(volume),
          stack_(stack),
          matrix_(std::make_shared<SparseMatrix>(std::move(matrix))),
          forward_(workspace_.backend().store(matrix_)),
          backward_(workspace_.backend().store(std::make_shared<SparseMatrix>(transposed(*matrix_)))) {}

    const Workspace& workspace() const override { return workspace_; }
    Shape volumeShape() const override { return volume_; }
    Shape stackShape() const override { return stack_; }
    bool hasNegativeEntries() const override {
        return std::ranges::any_of(matrix_->value, [](float value) { return value < 0; });
    }

    void project(const Array& volume, const Array& stack, Progress& progress) const override {
        require(volume.shape() == volume_ && stack.shape() == stack_, "the arrays suit the operator");
        multiply(*forward_, volume, stack, progress);
    }

    void backproject(const Array& stack, const Array& volume, Progress& progress) const override {
        require(volume.shape() == volume_ && stack.shape() == stack_, "the arrays suit the operator");
        multiply(*backward_, stack, volume, progress);
    }

    void squaredWeights(const Array& volume, Progress& progress) const override {
        const Array sums = Array::zeros(volume_);
        float* values = sums.block().data;
        for (Index k = 0; k < std::ssize(matrix_->value); ++k)
            values[matrix_->column[k]] += matrix_->value[k] * matrix_->value[k];
        workspace_.copy(sums, volume);
        progress.advance(1);
    }

    std::unique_ptr<Operator> everyNthView(Index first, Index step) const override {
        SparseMatrix part{0, matrix_->columns, {0}};
        for (Index view = first; view < stack_.planes; view += step)
            appendRows(part, *matrix_, Range{0, stack_.planeSize()}.shifted(view * stack_.planeSize()));
        const Shape stack{stack_.columns, stack_.rows, part.rows / stack_.planeSize()};
        return makeMatrixOperator(workspace_, std::move(part), volume_, stack);
    }

private:
    /// Whatever has room for the matrix has room for whole vectors.
    void multiply(const StoredMatrix& matrix, const Array& x, const Array& y, Progress& progress) const {
        Backend& backend = workspace_.backend();
        const Array input = backend.holds(x) ? x : backend.allocate(x.shape());
        const Array output = backend.holds(y) ? y : backend.allocate(y.shape());
        if (!backend.holds(x)) backend.copy(x, input);
        backend.multiply(matrix, input, output, progress);
        if (!backend.holds(y)) backend.copy(output, y);
    }

    Workspace workspace_;
    Shape volume_, stack_;
    std::shared_ptr<const SparseMatrix> matrix_;
    std::unique_ptr<StoredMatrix> forward_, backward_;
};

}  // namespace

std::unique_ptr<Operator> makeMatrixOperator(Workspace workspace, SparseMatrix matrix, Shape volume, Shape stack) {
    if (matrix.rows != stack.count() || matrix.columns != volume.count())
        throw InputError("the system matrix is {} x {}, but {} views of {}x{} pixels and {}x{}x{} voxels need {} x {}",
                         matrix.rows, matrix.columns, stack.planes, stack.columns, stack.rows, volume.columns,
                         volume.rows, volume.planes, stack.count(), volume.count());
    checkMatrixSides(matrix);
    const auto entries = static_cast<double>(matrix.value.size());
    const double bytes = matrixBytes(matrix.rows, entries) + matrixBytes(matrix.columns, entries);
    const Index room = workspace.backend().isCard() ? workspace.budget().cardBytes : workspace.budget().hostBytes;
    if (bytes > static_cast<double>(room)) refuseMatrix(matrix, entries, bytes, room);
    return std::make_unique<MatrixOperator>(std::move(workspace), std::move(matrix), volume, stack);
}

}  // namespace tomodesk
