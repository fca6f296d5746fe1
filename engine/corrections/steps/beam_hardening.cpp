// Undoes beam hardening. Its numbers are the factors of p, p^2, p^3 and p^4.
#include "engine/corrections/correction_chain.hpp"

namespace tomodesk {
namespace keys {
// clang-format off
const Key<Numbers> polynomial{Step::correct, {
    .name = "polynomial", .label = "Polynomial", .type = OptionType::numbers, .limits = {-1e3, 1e3},
    .parts = {"C1", "C2", "C3", "C4"}, .defaultText = "none",
    .help = "A measured curve for beam hardening: p becomes C1 p + C2 p^2 + C3 p^3 + C4 p^4.", .advanced = true}};
const Key<double> cupping{Step::correct, {
    .name = "cupping", .label = "Cupping", .limits = {0, 100}, .choices = {"auto"}, .fallback = 0.0,
    .help = "Undoes beam hardening: a line integral p becomes p + C p^2. auto finds the C that makes the main "
            "material most even.", .conditions = {notWith(polynomial)}, .dialStep = 0.005}};
// clang-format on
}  // namespace keys

namespace {

Numbers resolve(Settings& job, const ScanInUse& /*scan*/) {
    const Numbers factors = job.get(keys::polynomial).value_or(Numbers{1, job.get(keys::cupping).value_or(0), 0, 0});
    return factors == Numbers{1, 0, 0, 0} ? Numbers{} : factors;
}

void add(const Numbers& factors, CorrectionChain& chain, const Preparing& /*scan*/) {
    const auto factor = [&](int k) { return static_cast<float>(factors[k]); };
    chain.steps.push_back({ApplyPolynomial{{}, factor(0), factor(1), factor(2), factor(3)}});
}

}  // namespace

const Correction correction::beamHardening{
    .options = {keys::cupping, keys::polynomial}, .resolve = resolve, .add = add};

}  // namespace tomodesk
