#include "engine/cli/mpi_ranks.hpp"
#include "engine/core/errors.hpp"

namespace tomodesk {

std::shared_ptr<Ranks> joinMpiRanks(int launched) {
    throw InputError("{} ranks were started, but this tomodesk was built with TOMODESK_MPI off", launched);
}

}  // namespace tomodesk
