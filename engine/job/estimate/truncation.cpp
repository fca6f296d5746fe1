#include "engine/job/estimate/estimator.hpp"

namespace tomodesk {
namespace {

class Truncation final : public Estimator {
public:
    std::string stage() const override { return "check"; }
    bool applies(const Inquiry& /*inquiry*/) const override { return false; }
    bool restsOn(const Option& option) const override { return shapesLineIntegrals(option); }
    Estimation estimate(const Inquiry& /*inquiry*/, Progress& /*progress*/) override { return {}; }
};

}  // namespace

std::unique_ptr<Estimator> truncationEstimator() {
    return std::make_unique<Truncation>();
}

}  // namespace tomodesk
