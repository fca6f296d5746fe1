#include "engine/job/table/rows.hpp"

namespace tomodesk::table {

// clang-format off
std::vector<Option> outputOptions() {
    return {};
}
// clang-format on

}  // namespace tomodesk::table
