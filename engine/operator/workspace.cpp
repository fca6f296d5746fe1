#include "engine/operator/workspace.hpp"

#include <algorithm>

#include "engine/backend/computed_storage.hpp"
#include "engine/core/file_storage.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/in_order.hpp"
#include "engine/operator/block_arithmetic.hpp"
#include "engine/operator/staging.hpp"

namespace tomodesk {
namespace {

Budget usualBudget(const Backend& backend) {
    return {.hostBytes = static_cast<Index>(Budget::usualHostShare * availableHostMemory()),
            .cardBytes = backend.isCard() ? static_cast<Index>(Budget::usualCardShare * backend.availableBytes()) : 0};
}

}  // namespace

Workspace::Workspace(std::shared_ptr<Backend> backend, Precision precision, Index blockBytes)
    : Workspace({backend}, precision, usualBudget(*backend)) {
    fixedBlockBytes_ = blockBytes;
}

Workspace::Workspace(Workers workers, Precision precision, Budget budget)
    : workers_(std::move(workers)),
      precision_(precision),
      budget_(std::move(budget)),
      usesCard_(workers_.size() == 1 && backend().isCard()) {
    limitWorkers();
}

void Workspace::limitWorkers() const {
    const Index transferBytes = std::min(OwnMemory().transferBytes, budget_.hostBytes / 4 / std::ssize(workers_));
    for (const auto& worker : workers_) worker->limit({budget_.kernelBytes() >> *halvings_, transferBytes});
}

std::string Workspace::name() const {
    std::string names;
    for (const auto& worker : workers_) names += (names.empty() ? "" : " + ") + worker->name();
    return names;
}

Workspace Workspace::withProjector(ProjectorKind kind) const {
    Workspace other = *this;
    other.projector_ = kind;
    return other;
}

Workspace Workspace::withBudget(Budget budget) const {
    return Workspace(workers_, precision_, std::move(budget)).withProjector(projector_);
}

Workspace Workspace::offCard() const {
    Workspace other = *this;
    other.usesCard_ = false;
    return other;
}

Workspace Workspace::across(std::shared_ptr<Ranks> ranks) const {
    Workspace other = *this;
    other.ranks_ = std::move(ranks);
    return other;
}

Index Workspace::hostPieceBytes() const {
    // The rest is for the CPU kernels' scratch, or for the transfers to cards.
    return fixedBlockBytes_ > 0 ? fixedBlockBytes_ : (budget_.hostBytes - budget_.onHost->liveBytes()) / 4 * 3;
}

Index Workspace::blockBytes() const {
    Index room = fixedBlockBytes_;
    if (room == 0 && backend().isCard())
        // Other programs, and arrays that the caller made, may have taken some since the budget was set.
        room = std::min(budget_.cardBytes - budget_.onCard->liveBytes(), backend().availableBytes() / 10 * 9) -
               budget_.kernelBytes();
    else if (room == 0)
        room = hostPieceBytes() / std::ssize(workers_);
    return std::max<Index>(room >> *halvings_, 1);
}

bool Workspace::shrink() const {
    constexpr int mostHalvings = 16;
    for (const auto& worker : workers_) worker->finish();
    if (*halvings_ == mostHalvings || blockBytes() <= budget_.leastPieceBytes / 4) return false;
    ++*halvings_;
    limitWorkers();
    return true;
}

bool Workspace::fitsOnCard(double bytes) const {
    if (!usesCard_) return false;
    return bytes <= (fixedBlockBytes_ > 0 ? fixedBlockBytes_ : budget_.cardArrayBytes() - budget_.onCard->liveBytes());
}

bool Workspace::fitsOnHost(double bytes) const {
    return bytes <= budget_.hostArrayBytes() - budget_.onHost->liveBytes();
}

Array Workspace::allocate(Shape shape) const {
    const auto onHost = [&] {
        return fitsOnHost(shape.bytes()) ? budget_.onHost->noted(Array::allocate(shape))
                                         : scratchArray(budget_.scratch, shape);
    };
    try {
        return fitsOnCard(shape.bytes()) ? budget_.onCard->noted(backend().allocate(shape)) : onHost();
    } catch (const OutOfDeviceMemory&) {
        return onHost();
    }
}

Array Workspace::adopt(const Array& array, Progress& progress) const {
    const bool settled = array.inHostMemory() || dynamic_cast<const FileStorage*>(&array.storage()) != nullptr;
    if (settled ? !fitsOnCard(array.shape().bytes()) : usesCard_ && backend().holds(array)) return array;
    Array adopted = allocate(array.shape());
    copy(array, adopted, progress);
    return adopted;
}

Array Workspace::adopt(const Array& array) const {
    Progress unheard;
    return adopt(array, unheard);
}

void Workspace::copy(const Array& from, const Array& to) const {
    Progress unheard;
    copy(from, to, unheard);
}

void Workspace::copy(const Array& from, const Array& to, Progress& progress) const {
    Backend& card = backend();
    if (!card.isCard() || !(card.holds(from) || card.holds(to) || isComputed(from)))
        return copyInOrder(from, to, progress);
    if (card.holds(from) && card.holds(to)) return card.copy(from, to);
    constexpr Index batchBytes = Index{128} << 20;
    const Shape shape = from.shape();
    Index done = 0;
    retrying(*this, [&] {
        const Index bytes = isComputed(from) ? std::min(batchBytes, blockBytes() / 4) : batchBytes;
        const Index planes = std::clamp<Index>(bytes / Shape{shape.columns, shape.rows, 1}.bytes(), 1, shape.planes);
        OutputStaging output(card, to, {shape.columns, shape.rows, planes});
        for (const Range part : Range{done, shape.planes}.split(planes)) {
            if (isComputed(from)) {
                bring(card, from.planes(part), output.begin(to.planes(part)));
                output.end([&done, part] { done = part.end; });
            } else {
                card.copy(from.planes(part), to.planes(part));
            }
            progress.advance(static_cast<double>(part.end) / shape.planes);
        }
        output.finish();
    });
}

double Workspace::apply(const Pointwise& operation, std::initializer_list<Array> arrays) const {
    return BlockArithmetic(backend(), *ranks_, operation).apply(arrays, [this] { return hostPieceBytes(); });
}

}  // namespace tomodesk
