#include "engine/cli/launcher.hpp"
#include "kernels/base/errors.hpp"

namespace tomodesk {

std::shared_ptr<Ranks> joinMpiRanks(const Launcher& launcher) {
    throw InputError("{}, but this tomodesk was built with TOMODESK_MPI off", launcher.deed());
}

}  // namespace tomodesk
