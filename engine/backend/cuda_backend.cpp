#include "engine/backend/cuda_backend.hpp"

#include <algorithm>
#include <vector>

#include "engine/backend/keys.hpp"
#include "engine/backend/preconditions.hpp"
#include "kernels/cuda/fbp/fbp.hpp"
#include "kernels/cuda/frame_steps.hpp"
#include "kernels/cuda/layers/layers.hpp"
#include "kernels/cuda/pointwise.hpp"
#include "kernels/cuda/projector/projector.hpp"
#include "kernels/cuda/runtime/transfer.hpp"
#include "kernels/cuda/sparse_product.hpp"

namespace tomodesk {
namespace {

/// What a back end shares with the arrays that it made, which may outlive it.
struct Card {
    Card(int ordinal, std::function<void()> beforeAcquire) : device(ordinal, std::move(beforeAcquire)) {}

    cuda::Device device;
    cuda::Transfer uploads{device}, downloads{device};
};

class DeviceStorage final : public Storage {
public:
    DeviceStorage(std::shared_ptr<Card> card, Shape shape)
        : card_(std::move(card)),
          // Not in the order of the kernels, or the first upload would wait for all of them.
          values_(card_->device.allocate<float>(shape.count(), card_->uploads.stream())),
          block_{values_.get(), shape, shape.planeSize()},
          capacity_(shape.count()),
          lastUse_(card_->device.makeEvent()) {
        TOMODESK_CHECK(cudaStreamSynchronize(card_->uploads.stream()));
    }
    /// Over memory that the work queued on `lender` may still be using.
    DeviceStorage(std::shared_ptr<Card> card, float* values, Shape shape, cudaStream_t lender)
        : card_(std::move(card)),
          block_{values, shape, shape.planeSize()},
          capacity_(shape.count()),
          lastUse_(card_->device.makeEvent()) {
        // The lender's per-thread stream is not this thread's. The legacy stream waits for those of all threads.
        TOMODESK_CHECK(cudaEventRecord(lastUse_.get(), lender == cudaStreamPerThread ? cudaStreamLegacy : lender));
        TOMODESK_CHECK(cudaStreamWaitEvent(card_->device.stream(), lastUse_.get()));
    }
    ~DeviceStorage() override {
        // A lender may free its memory next.
        if (!values_) cudaEventSynchronize(lastUse_.get());
    }

    const Card* card() const { return card_.get(); }
    float* address() const override { return block_.data; }
    void readRows(Index plane, Range rows, float* to) const override {
        waitForKernels();
        const Block from = rowsOf(plane, rows);
        card_->downloads.download(from, Array::borrow(to, from.shape));
    }
    void writeRows(Index plane, Range rows, const float* from) override {
        waitForKernels();
        const Block to = rowsOf(plane, rows);
        card_->uploads.upload(Array::borrow(const_cast<float*>(from), to.shape), to);
    }

    /// False if there is no room for that shape.
    bool reshape(Shape shape) {
        if (shape.count() > capacity_) return false;
        block_ = {values_.get(), shape, shape.planeSize()};
        return true;
    }

    /// A failure shows at the next checked call.
    void noteUse() const noexcept { cudaEventRecord(lastUse_.get(), card_->device.stream()); }
    /// Only for those that use this array, so that transfers overlap the others.
    void waitForKernels() const { TOMODESK_CHECK(cudaEventSynchronize(lastUse_.get())); }

private:
    Block rowsOf(Index plane, Range rows) const {
        const Shape shape{block_.shape.columns, rows.size(), 1};
        return {block_.row(plane, rows.begin), shape, shape.planeSize()};
    }

    std::shared_ptr<Card> card_;
    cuda::Buffer<float> values_;
    Block block_;
    Index capacity_;
    cuda::Event lastUse_;
};

DeviceStorage* storageOn(const Card& card, const Array& array) {
    auto* storage = dynamic_cast<DeviceStorage*>(&array.storage());
    return storage != nullptr && storage->card() == &card ? storage : nullptr;
}

/// Spans one call: hands out the arrays' blocks and, however the call ends, notes that kernels use them.
class Call {
public:
    explicit Call(const Card& card) : card_(card) { card.device.activate(); }
    ~Call() {
        for (const DeviceStorage* storage : used_) storage->noteUse();
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    Block use(const Array& array) {
        require(storageOn(card_, array) != nullptr, "the array is on this card");
        used_.push_back(storageOn(card_, array));
        return array.block();
    }

    /// Ready for a kernel to add to.
    Block useAsOutput(const Array& array, Write write) {
        const Block block = use(array);
        if (write == Write::replace) cuda::apply(card_.device, Fill{}, {&block, 1}, {0, block.shape.planes});
        return block;
    }

private:
    const Card& card_;
    std::vector<const DeviceStorage*> used_;
};

/// Every card's textures and launches reach this far. The number of views has no limit.
void checkSides(const char* what, std::initializer_list<Index> sides) {
    constexpr Index longest = 32768;
    if (std::max(sides) > longest)
        throw OptionError(keys::device, "cuda: the {} has a side of {}, and a GPU takes at most {}. Use {} cpu", what,
                          std::max(sides), longest, keys::device);
}

void checkSides(Shape volume, Shape stack) {
    checkSides("detector", {stack.columns, stack.rows});
    checkSides("volume", {volume.columns, volume.rows, volume.planes});
}

struct CudaFilteredViews final : FilteredViews {
    std::shared_ptr<Card> card;
    cuda::FilteredImages images;
};

struct CudaMatrix final : StoredMatrix {
    std::shared_ptr<Card> card;
    cuda::DeviceMatrix tables;
};

class CudaBackend final : public Backend {
public:
    explicit CudaBackend(std::shared_ptr<Card> card) : card_(std::move(card)), device_(card_->device) {}

    std::string name() const override {
        return fmt::format("cuda:{} ({})", device_.ordinal(), device_.properties().name);
    }
    Index availableBytes() const override {
        device_.activate();
        return device_.availableBytes();
    }
    void limit(const OwnMemory& most) override {
        device_.limitScratch(most.scratchBytes);
        for (cuda::Transfer* transfer : {&card_->uploads, &card_->downloads}) transfer->limit(most.transferBytes / 2);
    }
    Index takePeakBytes() override { return device_.takePeakBytes(); }
    Array allocate(Shape shape) override {
        device_.activate();
        return {std::make_shared<DeviceStorage>(card_, shape), shape};
    }
    Array borrow(float* values, Shape shape, void* stream) override {
        device_.activate();
        cudaPointerAttributes place{};
        TOMODESK_CHECK(cudaPointerGetAttributes(&place, values));
        const bool here = place.type == cudaMemoryTypeDevice && place.device == device_.ordinal();
        if (!here && place.type != cudaMemoryTypeManaged)
            throw InputError("the array at {} is not in the memory of {}", fmt::ptr(values), name());
        return {std::make_shared<DeviceStorage>(card_, values, shape, static_cast<cudaStream_t>(stream)), shape};
    }
    bool holds(const Array& array) const override { return storageOn(*card_, array) != nullptr; }
    void finish() override {
        scratch_ = {};
        device_.finish();
    }

    void copy(const Array& from, const Array& to) override {
        require(from.shape() == to.shape(), "the arrays have one shape");
        Call call(*card_);
        if (holds(from) && holds(to)) {
            cuda::copyBlock(call.use(from), call.use(to), device_.stream());
        } else if (holds(to)) {
            storageOn(*card_, to)->waitForKernels();
            card_->uploads.upload(from, to.block());
        } else if (holds(from)) {
            storageOn(*card_, from)->waitForKernels();
            card_->downloads.download(from.block(), to);
        } else {
            copyValues(from, to);
        }
    }

    Array scratch(int slot, Shape shape) override {
        device_.activate();
        std::shared_ptr<DeviceStorage>& kept = scratch_.at(slot);
        if (!kept || !kept->reshape(shape)) {
            kept.reset();
            kept = std::make_shared<DeviceStorage>(card_, shape);
        }
        return {kept, shape};
    }

    void correct(const FrameTask& task, const Array& from, const Array& to, const Array& table) override {
        requireFit(task, from, to, table);
        Call call(*card_);
        const auto views = device_.upload(task.views);
        cuda::correct(device_, transforms_, task.step,
                      {call.use(from), call.use(to), table ? call.use(table) : Block{}, views.get(), task.firstRow});
    }

    std::unique_ptr<FilteredViews> filter(const FilterTask& task, const Array& measured, Precision precision,
                                          Progress& progress) override {
        requireFit(task, measured);
        checkSides("detector", {task.layout.upright.columns, task.layout.upright.rows});
        Call call(*card_);
        auto filtered = std::make_unique<CudaFilteredViews>();
        filtered->card = card_;
        cuda::filterRows(device_, transforms_, task, call.use(measured), precision, filtered->images, progress);
        return filtered;
    }

    void backprojectFiltered(const FilteredViews& views, std::span<const ViewMap> maps, const Cylinder& field,
                             const Array& volume, Write write, Progress& progress) override {
        Call call(*card_);
        const cuda::FbpCall fbp{dynamic_cast<const CudaFilteredViews&>(views).images, maps, field, call.use(volume),
                                write};
        checkSides("volume", {volume.shape().columns, volume.shape().rows});
        require(std::ssize(maps) == fbp.images.shape.planes, "there is one map for each filtered view");
        if (!cuda::backprojectOnTensorCores(device_, fbp, progress) &&
            !cuda::backprojectFromTiles(device_, fbp, progress) && !cuda::backprojectFromRows(device_, fbp, progress))
            cuda::backprojectFromTextures(device_, fbp, progress);
    }

    void backprojectByGridding(const FilteredViews& views, const GriddingTask& task, const Array& volume, Write write,
                               Progress& progress) override {
        const auto& images = dynamic_cast<const CudaFilteredViews&>(views).images;
        requireFit(task, images.shape, volume.shape());
        checkSides("volume", {volume.shape().columns, volume.shape().rows});
        Call call(*card_);
        cuda::backprojectByGridding(device_, transforms_, images, task, call.use(volume), write, progress);
    }

    void backprojectFilteredInLayers(const FilteredViews& views, const LayeredTask& task, const Cylinder& field,
                                     const Array& volume, Write write, Progress& progress) override {
        const auto& images = dynamic_cast<const CudaFilteredViews&>(views).images;
        requireFit(task, LayeredUse::fdk, volume.shape(), images.shape);
        checkSides(task.volume, task.stack);
        Call call(*card_);
        cuda::backprojectFilteredInLayers(device_, task, images, field, call.useAsOutput(volume, write), progress);
    }

    void project(const ProjectorTask& task, const Array& volume, const Array& stack, Write write,
                 Progress& progress) override {
        requireFit(task, volume.shape(), stack.shape());
        checkSides(task.layout.volume, task.layout.stack);
        Call call(*card_);
        const cuda::ProjectorCall pair{task, call.use(volume), call.useAsOutput(stack, write)};
        switch (cuda::choosePath(task)) {
            case cuda::ProjectorPath::tensorCores:
                return cuda::projectOnTensorCores(device_, pair, progress);
            case cuda::ProjectorPath::sheets:
                return cuda::projectSheets(device_, pair, progress);
            case cuda::ProjectorPath::rays:
                if (cuda::projectThroughBricks(device_, pair, progress)) return;
                return cuda::projectRays(device_, sliceTextures_, pair, progress);
        }
    }

    void backproject(const ProjectorTask& task, const Array& stack, const Array& volume, Write write,
                     Progress& progress) override {
        requireFit(task, volume.shape(), stack.shape());
        checkSides(task.layout.volume, task.layout.stack);
        Call call(*card_);
        const cuda::ProjectorCall pair{task, call.useAsOutput(volume, write), call.use(stack)};
        switch (cuda::choosePath(task)) {
            case cuda::ProjectorPath::tensorCores:
                return cuda::backprojectOnTensorCores(device_, pair, progress);
            case cuda::ProjectorPath::sheets:
                if (cuda::backprojectSheetsInHalves(device_, pair, progress)) return;
                return cuda::backprojectSheets(device_, pair, progress);
            case cuda::ProjectorPath::rays:
                if (cuda::backprojectThroughBricks(device_, pair, progress)) return;
                return cuda::backprojectRays(device_, pair, progress);
        }
    }

    void squaredWeights(const ProjectorTask& task, const Array& volume, Write write, Progress& progress) override {
        requireFit(task, volume.shape(), task.layout.stack);
        checkSides(task.layout.volume, task.layout.stack);
        Call call(*card_);
        cuda::addSquaredWeights(device_, {task, call.useAsOutput(volume, write), {}}, progress);
    }

    void projectInLayers(const LayeredTask& task, const Array& volume, const Array& stack, Write write,
                         Progress& progress) override {
        requireFit(task, LayeredUse::projector, volume.shape(), stack.shape());
        checkSides(task.volume, task.stack);
        Call call(*card_);
        cuda::projectInLayers(device_, task, call.use(volume), call.useAsOutput(stack, write), progress);
    }

    void backprojectInLayers(const LayeredTask& task, const Array& stack, const Array& volume, Write write,
                             Progress& progress) override {
        requireFit(task, LayeredUse::projector, volume.shape(), stack.shape());
        checkSides(task.volume, task.stack);
        Call call(*card_);
        cuda::backprojectInLayers(device_, task, call.use(stack), call.useAsOutput(volume, write), progress);
    }

    void tilt(const TiltTask& task, const Array& upright, const Array& tilted, Progress& progress) override {
        requireFit(task, upright.shape(), tilted.shape());
        checkSides("detector", {tilted.shape().columns, tilted.shape().rows});
        Call call(*card_);
        cuda::tilt(device_, task, call.use(upright), call.use(tilted), progress);
    }

    std::unique_ptr<StoredMatrix> store(std::shared_ptr<const SparseMatrix> matrix) override {
        device_.activate();
        auto stored = std::make_unique<CudaMatrix>();
        stored->card = card_;
        stored->tables = cuda::uploadMatrix(device_, *matrix);
        return stored;
    }

    void multiply(const StoredMatrix& matrix, const Array& x, const Array& y, Progress& progress) override {
        Call call(*card_);
        cuda::multiply(device_, dynamic_cast<const CudaMatrix&>(matrix).tables, call.use(x), call.use(y), progress);
    }

    double apply(const Pointwise& operation, std::span<const Array> arrays, Range planes) override {
        requireFit(arrays, planes);
        Call call(*card_);
        std::vector<Block> blocks;
        for (const Array& array : arrays) blocks.push_back(call.use(array));
        double value = 0;
        if (const auto result = cuda::apply(device_, operation, blocks, planes)) {
            TOMODESK_CHECK(
                cudaMemcpyAsync(&value, result.get(), sizeof value, cudaMemcpyDeviceToHost, device_.stream()));
            device_.finish();
        }
        return value;
    }

private:
    std::shared_ptr<Card> card_;
    cuda::Device& device_;
    cuda::RowTransforms transforms_;
    cuda::SliceTextures sliceTextures_;
    std::array<std::shared_ptr<DeviceStorage>, 2> scratch_;
};

}  // namespace

int cudaDeviceCount() {
    return cuda::deviceCount();
}

std::string whyCudaIsUnusable(int ordinal) {
    const std::string reason = cuda::whyUnusable(ordinal);
    return reason.empty() ? cuda::whyNoFft() : reason;
}

std::shared_ptr<Backend> makeCudaBackend(int ordinal, std::function<void()> beforeAcquire) {
    return std::make_shared<CudaBackend>(std::make_shared<Card>(ordinal, std::move(beforeAcquire)));
}

}  // namespace tomodesk
