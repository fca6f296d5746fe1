#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace tomodesk {

/// The user can mend this. The message names the file or the option, and the values at fault.
class InputError : public std::runtime_error {
public:
    template <class... Values>
    explicit InputError(fmt::format_string<Values...> text, Values&&... values)
        : std::runtime_error(fmt::format(text, std::forward<Values>(values)...)) {}
};

/// Thrown out of long work after Progress::requestStop.
class Stopped : public std::runtime_error {
public:
    Stopped() : std::runtime_error("stopped") {}
};

/// A card could not give the memory that was asked of it. It is still usable, so smaller pieces may succeed.
class OutOfDeviceMemory : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Guards a function's precondition. A failure is a fault of the program, not of its input.
inline void require(bool holds, const char* expectation) {
    if (!holds) throw std::logic_error(fmt::format("internal error: expected that {}", expectation));
}

}  // namespace tomodesk
