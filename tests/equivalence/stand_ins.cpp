#include "stand_ins.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "engine/backend/cpu_backend.hpp"
#include "engine/operator/budget.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk::reference {
namespace {

struct CardStorage final : Storage {
    const Backend* card = nullptr;
    Array values;

    float* address() const override { return values.block().data; }
    void readRows(Index plane, Range rows, float* to) const override { values.storage().readRows(plane, rows, to); }
    void writeRows(Index plane, Range rows, const float* from) override {
        values.storage().writeRows(plane, rows, from);
    }
};

class SimulatedCard final : public Backend {
public:
    explicit SimulatedCard(Index realBytes) : realBytes_(realBytes) {}

    std::string name() const override { return "simulated card"; }
    Index availableBytes() const override { return Index{1} << 33; }
    Index takePeakBytes() override { return std::exchange(peak_, 0); }
    Array allocate(Shape shape) override {
        if (ledger_.liveBytes() + shape.bytes() > realBytes_) throw OutOfDeviceMemory("the card is full");
        peak_ = std::max(peak_, ledger_.liveBytes() + shape.bytes());
        const auto storage = std::make_shared<CardStorage>();
        storage->card = this;
        storage->values = Array::allocate(shape);
        std::fill_n(storage->address(), shape.count(), NAN);
        return ledger_.noted({storage, shape});
    }
    bool holds(const Array& array) const override {
        const auto* storage = dynamic_cast<const CardStorage*>(&array.storage());
        return storage != nullptr && storage->card == this;
    }
    void copy(const Array& from, const Array& to) override { copyValues(from, to); }
    void finish() override {}

    void correct(const FrameTask& task, const Array& from, const Array& to, const Array& table) override {
        cpu_->correct(task, inner(from), inner(to), table ? inner(table) : table);
    }
    std::unique_ptr<FilteredViews> filter(const FilterTask& task, const Array& measured, Precision precision,
                                          Progress& progress) override {
        return cpu_->filter(task, inner(measured), precision, progress);
    }
    void backprojectFiltered(const FilteredViews& views, std::span<const ViewMap> maps, const Cylinder& field,
                             const Array& volume, Write write, Progress& progress) override {
        cpu_->backprojectFiltered(views, maps, field, inner(volume), write, progress);
    }
    void backprojectByGridding(const FilteredViews& views, const GriddingTask& task, const Array& volume, Write write,
                               Progress& progress) override {
        cpu_->backprojectByGridding(views, task, inner(volume), write, progress);
    }
    void project(const ProjectorTask& task, const Array& volume, const Array& stack, Write write,
                 Progress& progress) override {
        cpu_->project(task, inner(volume), inner(stack), write, progress);
    }
    void backproject(const ProjectorTask& task, const Array& stack, const Array& volume, Write write,
                     Progress& progress) override {
        cpu_->backproject(task, inner(stack), inner(volume), write, progress);
    }
    void squaredWeights(const ProjectorTask& task, const Array& volume, Write write, Progress& progress) override {
        cpu_->squaredWeights(task, inner(volume), write, progress);
    }
    void backprojectFilteredInLayers(const FilteredViews& views, const LayeredTask& task, const Cylinder& field,
                                     const Array& volume, Write write, Progress& progress) override {
        cpu_->backprojectFilteredInLayers(views, task, field, inner(volume), write, progress);
    }
    void projectInLayers(const LayeredTask& task, const Array& volume, const Array& stack, Write write,
                         Progress& progress) override {
        cpu_->projectInLayers(task, inner(volume), inner(stack), write, progress);
    }
    void backprojectInLayers(const LayeredTask& task, const Array& stack, const Array& volume, Write write,
                             Progress& progress) override {
        cpu_->backprojectInLayers(task, inner(stack), inner(volume), write, progress);
    }
    void tilt(const TiltTask& task, const Array& upright, const Array& tilted, Progress& progress) override {
        cpu_->tilt(task, inner(upright), inner(tilted), progress);
    }
    std::unique_ptr<StoredMatrix> store(std::shared_ptr<const SparseMatrix> matrix) override {
        return cpu_->store(matrix);
    }
    void multiply(const StoredMatrix& matrix, const Array& x, const Array& y, Progress& progress) override {
        cpu_->multiply(matrix, inner(x), inner(y), progress);
    }
    double apply(const Pointwise& operation, std::span<const Array> arrays, Range planes) override {
        std::vector<Array> inners;
        for (const Array& array : arrays) inners.push_back(inner(array));
        return cpu_->apply(operation, inners, planes);
    }

private:
    Array inner(const Array& array) const {
        require(holds(array), "the array is on this card");
        return dynamic_cast<const CardStorage&>(array.storage())
            .values.everyNthPlane(array.storedPlane(0), array.storedPlane(1) - array.storedPlane(0))
            .planes({0, array.shape().planes})
            .rows(array.storedRows());
    }

    std::shared_ptr<Backend> cpu_ = makeCpuBackend();
    Ledger ledger_;
    Index realBytes_, peak_ = 0;
};

struct PostOffice {
    std::mutex mutex;
    std::condition_variable arrived;
    /// By sender and receiver.
    std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> boxes;
};

class ThreadRanks final : public Ranks {
public:
    ThreadRanks(PostOffice& post, Place place) : post_(post), place_(place) {}

    Place inJob() const override { return place_; }
    void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
        std::unique_lock lock(post_.mutex);
        if (to != nobody) post_.boxes[{place_.rank, to}].emplace_back(sent.begin(), sent.end());
        post_.arrived.notify_all();
        if (from == nobody) return;
        auto& box = post_.boxes[{from, place_.rank}];
        post_.arrived.wait(lock, [&] { return !box.empty(); });
        require(box.front().size() == received.size(), "the ranks agree on the message");
        std::ranges::copy(box.front(), received.begin());
        box.pop_front();
    }
    std::vector<double> gather(double value) override {
        std::vector<double> values(place_.count);
        for (int step = 0; step < place_.count; ++step) {
            const int from = (place_.rank + place_.count - step) % place_.count;
            exchange(std::as_bytes(std::span(&value, 1)), (place_.rank + step) % place_.count,
                     std::as_writable_bytes(std::span(&values[from], 1)), from);
        }
        return values;
    }

private:
    PostOffice& post_;
    Place place_;
};

}  // namespace

std::shared_ptr<Backend> makeSimulatedCard(Index realBytes) {
    return std::make_shared<SimulatedCard>(realBytes);
}

void onRanks(int count, const std::function<void(const std::shared_ptr<Ranks>&)>& work) {
    PostOffice post;
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int rank = 0; rank < count; ++rank)
        threads.emplace_back(work, std::make_shared<ThreadRanks>(post, Ranks::Place{rank, count}));
}

}  // namespace tomodesk::reference
