#include "engine/methods/method.hpp"

// Each line names a function that gives one method.
#define TOMODESK_METHODS(METHOD) \
    METHOD(fbpMethod)            \
    METHOD(fourierMethod)        \
    METHOD(mbirMethod)           \
    METHOD(sirtMethod)           \
    METHOD(sartMethod)           \
    METHOD(cglsMethod)           \
    METHOD(mlemMethod)           \
    METHOD(osemMethod)           \
    METHOD(tvMethod)             \
    METHOD(chebyshevMethod)

namespace tomodesk {

#define TOMODESK_DECLARE(function) Method function();
TOMODESK_METHODS(TOMODESK_DECLARE)

std::span<const Method> methods() {
#define TOMODESK_CALL(function) function(),
    static const Method all[] = {TOMODESK_METHODS(TOMODESK_CALL)};
    return all;
}

}  // namespace tomodesk
