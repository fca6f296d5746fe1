#include "engine/operator/staging.hpp"

#include "engine/backend/computed_storage.hpp"

namespace tomodesk {

StagingBuffers::StagingBuffers(Backend& backend, const Array& whole, Shape largest)
    : backend_(backend), held_(backend.holds(whole)), largest_(largest) {}

Array StagingBuffers::next(Shape shape) {
    Array& buffer = buffers_[turn_];
    turn_ = 1 - turn_;
    if (!buffer) buffer = backend_.allocate(largest_);
    return buffer.planes({0, shape.planes}).rows({0, shape.rows});
}

Array InputStaging::load(const Array& part) {
    if (held_) return part;
    if (expected_.valid()) return expected_.get();
    Array staged = next(part.shape());
    bring(backend_, part, staged);
    return staged;
}

void InputStaging::expect(const Array& part) {
    if (held_ || backend_.isCard()) return;
    expected_ = std::async(std::launch::async, [part, staged = next(part.shape())] {
        copyValues(part, staged);
        return staged;
    });
}

Array OutputStaging::begin(const Array& part) {
    part_ = part;
    if (!move_.valid()) rewind();
    staged_ = held_ ? part : next(part.shape());
    return staged_;
}

void OutputStaging::keepFirst(Index planes) {
    part_ = part_.planes({0, planes});
    staged_ = staged_.planes({0, planes});
}

void OutputStaging::end(std::function<void()> stored) {
    if (held_) {
        if (stored) stored();
        return;
    }
    finish();
    move_ =
        std::async(std::launch::async, [&backend = backend_, from = staged_, to = part_, stored = std::move(stored)] {
            backend.copy(from, to);
            if (stored) stored();
        });
}

void OutputStaging::finish() {
    if (move_.valid()) move_.get();
}

}  // namespace tomodesk
