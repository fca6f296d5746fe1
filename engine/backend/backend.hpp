#pragma once

#include <memory>
#include <span>
#include <string>

#include "kernels/base/array.hpp"
#include "kernels/base/progress.hpp"
#include "kernels/shared/fbp.hpp"
#include "kernels/shared/joseph.hpp"
#include "kernels/shared/pointwise.hpp"

namespace tomodesk {

/// Filtered views, laid out as the back end that made them likes to back-project them.
class FilteredViews {
public:
    virtual ~FilteredViews() = default;
};

struct FrameTask;
struct GriddingTask;
struct LayeredTask;
struct SparseMatrix;
struct TiltTask;

/// A sparse matrix in the memory of the back end that stored it.
class StoredMatrix {
public:
    virtual ~StoredMatrix() = default;
};

/// Bounds on what a back end takes for itself, beside the arrays that it is given.
struct OwnMemory {
    /// On a card, for a kernel's reordered copies and the FFT.
    Index scratchBytes = Index{4} << 30;
    /// Of pinned host memory, for transfers.
    Index transferBytes = Index{128} << 20;
};

/// What a CPU or a GPU can do to blocks that fit in its memory. Cutting work to fit is the operator layer's job.
///
/// Except in `copy`, every Array must be one that the back end `holds`. Calls take effect in order, but may return
/// before they are done. One thread makes them; a second may copy out of the back end meanwhile. A call that takes a
/// Progress reports its own fraction from 0 to 1, and throws Stopped within a second of the request.
class Backend {
public:
    virtual ~Backend() = default;

    /// Such as "cpu (8 threads, AVX2)" or "cuda:0 (NVIDIA H100)".
    virtual std::string name() const = 0;
    /// Its memory is not the host's.
    virtual bool isCard() const { return true; }
    /// What `allocate` could still hand out.
    virtual Index availableBytes() const = 0;
    /// Not while other calls are under way. A CPU's scratch follows its arrays, at about a quarter of their size.
    virtual void limit(const OwnMemory& /*most*/) {}
    /// The most of a card's memory that was in use at once since the last call; 0 for a CPU.
    virtual Index takePeakBytes() { return 0; }
    /// Throws OutOfDeviceMemory or std::bad_alloc, as may any call that needs scratch.
    virtual Array allocate(Shape shape) = 0;
    /// Over dense floats in this back end's memory, which the caller keeps alive. On a card, their use waits for the
    /// work queued so far on `stream`, a cudaStream_t, and is over when the last Array over them has gone.
    virtual Array borrow(float* values, Shape shape, void* /*stream*/) { return Array::borrow(values, shape); }
    virtual bool holds(const Array& array) const = 0;
    /// Between any two arrays of one shape. On return, an array that the back end doesn't hold is free for other use.
    virtual void copy(const Array& from, const Array& to) = 0;
    /// Waits until all calls are done.
    virtual void finish() = 0;

    /// Like `allocate`, for an array that is needed briefly and often. A card keeps the memory of each `slot`, 0 or 1,
    /// until `finish`, and hands it out again at the next call.
    virtual Array scratch(int /*slot*/, Shape shape) { return allocate(shape); }
    /// One step of correcting frames, with the arrays of FrameOperands. `table` may be null.
    virtual void correct(const FrameTask& task, const Array& from, const Array& to, const Array& table) = 0;

    /// Weights and filters the views of `measured`. The result takes about as many bytes as task.layout.upright.
    virtual std::unique_ptr<FilteredViews> filter(const FilterTask& task, const Array& measured, Precision precision,
                                                  Progress& progress) = 0;
    /// FBP's weighted back-projection, with one map for each view. It is not the transpose of `project`.
    /// Voxels outside `field` may be skipped, and are then undefined.
    virtual void backprojectFiltered(const FilteredViews& views, std::span<const ViewMap> maps, const Cylinder& field,
                                     const Array& volume, Write write, Progress& progress) = 0;
    /// The same by the Fourier method, for a parallel beam. It takes the task's `bytesFor` beside its arrays.
    virtual void backprojectByGridding(const FilteredViews& views, const GriddingTask& task, const Array& volume,
                                       Write write, Progress& progress) = 0;
    /// The same in layers, for a cone beam. It treats `field` as `backprojectFiltered` does.
    virtual void backprojectFilteredInLayers(const FilteredViews& views, const LayeredTask& task, const Cylinder& field,
                                             const Array& volume, Write write, Progress& progress) = 0;

    /// stack = A volume
    virtual void project(const ProjectorTask& task, const Array& volume, const Array& stack, Write write,
                         Progress& progress) = 0;
    /// volume = A' stack
    virtual void backproject(const ProjectorTask& task, const Array& stack, const Array& volume, Write write,
                             Progress& progress) = 0;
    /// volume = the diagonal of A'A
    virtual void squaredWeights(const ProjectorTask& task, const Array& volume, Write write, Progress& progress) = 0;

    /// The layered projector, and its transpose.
    virtual void projectInLayers(const LayeredTask& task, const Array& volume, const Array& stack, Write write,
                                 Progress& progress) = 0;
    virtual void backprojectInLayers(const LayeredTask& task, const Array& stack, const Array& volume, Write write,
                                     Progress& progress) = 0;
    /// Adds to `tilted`, or to `upright` if the task is transposed.
    virtual void tilt(const TiltTask& task, const Array& upright, const Array& tilted, Progress& progress) = 0;

    virtual std::unique_ptr<StoredMatrix> store(std::shared_ptr<const SparseMatrix> matrix) = 0;
    /// y = matrix x, with the elements of both in the order of storage.
    virtual void multiply(const StoredMatrix& matrix, const Array& x, const Array& y, Progress& progress) = 0;

    /// Runs `operation` over `planes` of the arrays; their other planes serve as neighbours. Returns its reduction.
    virtual double apply(const Pointwise& operation, std::span<const Array> arrays, Range planes) = 0;
};

}  // namespace tomodesk
