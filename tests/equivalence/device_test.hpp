#pragma once

#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "engine/backend/devices.hpp"
#include "engine/operator/workspace.hpp"
#include "tests/reference/values.hpp"

namespace tomodesk::reference {

/// A test that runs on each device, once for each variant. Its name ends in DEVICE_VARIANT.
class DeviceTest : public testing::TestWithParam<std::tuple<std::string, std::string>> {
public:
    static std::string suffix(const testing::TestParamInfo<ParamType>& info) {
        return std::get<0>(info.param) + "_" + std::get<1>(info.param);
    }

protected:
    void SetUp() override {
        const std::string& device = std::get<0>(GetParam());
        if (device != "cpu" && usableDevices().size() < 2) GTEST_SKIP() << "this test needs a GPU, and there is none";
        backend = openBackend(device);
    }

    static const std::string& variant() { return std::get<1>(GetParam()); }

    Array onDevice(const Values& values, Shape shape) const {
        Array array = backend->allocate(shape);
        backend->copy(arrayOf(values, shape), array);
        return array;
    }

    /// Full of NaN, which shows any element that a kernel leaves out or reads by mistake.
    Array unwritten(Shape shape) const { return onDevice(Values(shape.count(), NAN), shape); }

    /// Some rows of every other plane of a larger unwritten array.
    Array strided(Shape shape) const {
        return unwritten({shape.columns, shape.rows + 3, 2 * shape.planes + 1})
            .everyNthPlane(1, 2)
            .rows({1, shape.rows + 1});
    }

    Array strided(const Values& values, Shape shape) const {
        Array array = strided(shape);
        backend->copy(arrayOf(values, shape), array);
        return array;
    }

    Values fetched(const Array& array) const {
        const Array copy = Array::allocate(array.shape());
        backend->copy(array, copy);
        return valuesOf(copy);
    }

    std::shared_ptr<Backend> backend;
    Progress progress;
};

inline constexpr Precision precisions[] = {Precision::exact, Precision::fast};

inline const char* nameOf(Precision precision) {
    return precision == Precision::exact ? "exact" : "fast";
}

/// Relative errors against float64 on white noise. That of `exact` is the rounding of positions to float32.
inline double limitFor(Precision precision) {
    return precision == Precision::exact ? 1e-4 : 1e-3;
}

}  // namespace tomodesk::reference

#define TOMODESK_ON_EACH_DEVICE(Suite, variants)                                                                     \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Combine(testing::Values("cpu", "cuda"), testing::ValuesIn(variants)), \
                             DeviceTest::suffix)
