// What calls are given.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace tomodesk::api {

/// The last index changes fastest: (z, y, x) for a volume, and (view, row, column) for a stack.
using Shape = std::array<std::int64_t, 3>;

inline std::int64_t count(const Shape& shape) {
    return shape[0] * shape[1] * shape[2];
}

/// Dense floats that the caller owns.
template <class Float>
struct BasicArray {
    Float* data = nullptr;
    Shape shape{};
    /// The number of the GPU that holds them, or -1 for host memory.
    int gpu = -1;
    /// On a GPU, the cudaStream_t whose queued work comes first.
    void* stream = nullptr;

    operator BasicArray<const float>() const
        requires(!std::is_const_v<Float>)
    {
        return {data, shape, gpu, stream};
    }
};

using Array = BasicArray<float>;
using ConstArray = BasicArray<const float>;

/// Of an option. Text is read as the command reads it. Numbers or a host array may stand in for a file's content.
class Value {
public:
    template <class Number>
        requires std::is_arithmetic_v<Number>
    Value(Number number) : held_(static_cast<double>(number)) {}
    Value(std::initializer_list<double> numbers) : held_(std::vector<double>(numbers)) {}
    Value(std::vector<double> numbers) : held_(std::move(numbers)) {}
    Value(const char* text) : held_(std::string(text)) {}
    Value(std::string text) : held_(std::move(text)) {}
    Value(const std::filesystem::path& file) : held_(std::filesystem::absolute(file).string()) {}
    Value(ConstArray images) : held_(images) {}
    Value() : Value("default") {}

private:
    friend struct ValueReader;

    std::variant<double, std::vector<double>, std::string, ConstArray> held_;
};

/// By the names of docs/reference/options.md, without the leading dashes.
using Options = std::map<std::string, Value>;

/// Hears of a call, on the calling thread. If a function throws, the work stops and the call throws the same.
struct Monitor {
    /// At each new stage, and ten times a second.
    std::function<void(const std::string& stage, double fraction)> progress;
    /// With none, warnings go to standard error.
    std::function<void(const std::string& warning)> warning;
};

}  // namespace tomodesk::api
