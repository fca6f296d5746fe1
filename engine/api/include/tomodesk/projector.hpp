#pragma once

#include <memory>

#include "tomodesk/geometry.hpp"

namespace tomodesk::api {

/// The matrix A of docs/reference/projector.md. Copies share their device, and calls from several threads take turns.
class Projector {
public:
    /// Takes the options of the grid, the supersampling and the device.
    explicit Projector(const Geometry& geometry, const Options& options = {}, const Monitor& monitor = {});

    const Grid& grid() const;
    /// stack = A volume
    void project(ConstArray volume, Array stack, const Monitor& monitor = {}) const;
    /// volume = A' stack
    void backproject(ConstArray stack, Array volume, const Monitor& monitor = {}) const;

private:
    class State;
    std::shared_ptr<State> state_;
};

}  // namespace tomodesk::api
