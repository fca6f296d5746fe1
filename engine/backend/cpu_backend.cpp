#include "engine/backend/cpu_backend.hpp"

#include <vector>

#include "engine/backend/preconditions.hpp"
#include "engine/core/host_memory.hpp"
#include "kernels/cpu/fbp/fbp.hpp"
#include "kernels/cpu/frame_steps.hpp"
#include "kernels/cpu/layers/layers.hpp"
#include "kernels/cpu/pointwise.hpp"
#include "kernels/cpu/projector/projector.hpp"
#include "kernels/cpu/sparse_product.hpp"
#include "kernels/cpu/tasks.hpp"

namespace tomodesk {
namespace {

struct CpuFilteredViews final : FilteredViews {
    explicit CpuFilteredViews(cpu::FilteredStack filtered) : images(std::move(filtered)) {}

    cpu::FilteredStack images;
};

struct CpuMatrix final : StoredMatrix {
    std::shared_ptr<const SparseMatrix> tables;
};

class CpuBackend final : public Backend {
public:
    std::string name() const override {
        return fmt::format("cpu ({} threads, {})", cpu::threadCount(), cpu::vectorInstructions());
    }
    bool isCard() const override { return false; }
    Index availableBytes() const override { return availableHostMemory(); }
    Array allocate(Shape shape) override { return Array::allocate(shape); }
    bool holds(const Array& array) const override { return array.inHostMemory(); }
    void copy(const Array& from, const Array& to) override { copyValues(from, to); }
    void finish() override {}

    void correct(const FrameTask& task, const Array& from, const Array& to, const Array& table) override {
        requireFit(task, from, to, table);
        cpu::correct(task.step,
                     {input(from), input(to), table ? input(table) : Block{}, task.views.data(), task.firstRow});
    }

    std::unique_ptr<FilteredViews> filter(const FilterTask& task, const Array& measured, Precision,
                                          Progress& progress) override {
        requireFit(task, measured);
        return std::make_unique<CpuFilteredViews>(cpu::filterRows(task, input(measured), progress));
    }

    void backprojectFiltered(const FilteredViews& views, std::span<const ViewMap> maps, const Cylinder& field,
                             const Array& volume, Write write, Progress& progress) override {
        const auto& images = dynamic_cast<const CpuFilteredViews&>(views).images;
        require(std::ssize(maps) == images.shape().planes, "there is one map for each filtered view");
        cpu::backprojectFiltered(images, maps, output(volume, write), progress, field);
    }

    void backprojectByGridding(const FilteredViews& views, const GriddingTask& task, const Array& volume, Write write,
                               Progress& progress) override {
        const auto& images = dynamic_cast<const CpuFilteredViews&>(views).images;
        requireFit(task, images.shape(), volume.shape());
        cpu::backprojectByGridding(images, task, output(volume, write), progress);
    }

    void backprojectFilteredInLayers(const FilteredViews& views, const LayeredTask& task, const Cylinder& field,
                                     const Array& volume, Write write, Progress& progress) override {
        const auto& images = dynamic_cast<const CpuFilteredViews&>(views).images;
        requireFit(task, LayeredUse::fdk, volume.shape(), images.shape());
        cpu::backprojectFilteredInLayers(task, images, field, output(volume, write), progress);
    }

    void project(const ProjectorTask& task, const Array& volume, const Array& stack, Write write,
                 Progress& progress) override {
        requireFit(task, volume.shape(), stack.shape());
        cpu::project(task, input(volume), output(stack, write), progress);
    }

    void backproject(const ProjectorTask& task, const Array& stack, const Array& volume, Write write,
                     Progress& progress) override {
        requireFit(task, volume.shape(), stack.shape());
        cpu::backproject(task, input(stack), output(volume, write), progress);
    }

    void squaredWeights(const ProjectorTask& task, const Array& volume, Write write, Progress& progress) override {
        requireFit(task, volume.shape(), task.layout.stack);
        cpu::squaredWeights(task, output(volume, write), progress);
    }

    void projectInLayers(const LayeredTask& task, const Array& volume, const Array& stack, Write write,
                         Progress& progress) override {
        requireFit(task, LayeredUse::projector, volume.shape(), stack.shape());
        cpu::projectInLayers(task, input(volume), output(stack, write), progress);
    }

    void backprojectInLayers(const LayeredTask& task, const Array& stack, const Array& volume, Write write,
                             Progress& progress) override {
        requireFit(task, LayeredUse::projector, volume.shape(), stack.shape());
        cpu::backprojectInLayers(task, input(stack), output(volume, write), progress);
    }

    void tilt(const TiltTask& task, const Array& upright, const Array& tilted, Progress& progress) override {
        requireFit(task, upright.shape(), tilted.shape());
        cpu::tilt(task, input(upright), input(tilted), progress);
    }

    std::unique_ptr<StoredMatrix> store(std::shared_ptr<const SparseMatrix> matrix) override {
        auto stored = std::make_unique<CpuMatrix>();
        stored->tables = std::move(matrix);
        return stored;
    }

    void multiply(const StoredMatrix& matrix, const Array& x, const Array& y, Progress& progress) override {
        cpu::multiply(*dynamic_cast<const CpuMatrix&>(matrix).tables, input(x), input(y), progress);
    }

    double apply(const Pointwise& operation, std::span<const Array> arrays, Range planes) override {
        requireFit(arrays, planes);
        std::vector<Block> blocks;
        for (const Array& array : arrays) blocks.push_back(input(array));
        return cpu::apply(operation, blocks, planes);
    }

private:
    Block input(const Array& array) const {
        require(holds(array), "the array is in host memory");
        return array.block();
    }

    /// Ready for a kernel to add to.
    Block output(const Array& array, Write write) {
        if (write == Write::replace) apply(Fill{}, {&array, 1}, {0, array.shape().planes});
        return input(array);
    }
};

}  // namespace

std::shared_ptr<Backend> makeCpuBackend() {
    return std::make_shared<CpuBackend>();
}

}  // namespace tomodesk
