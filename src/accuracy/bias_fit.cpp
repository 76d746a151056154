#include "accuracy/bias_fit.hpp"

#include <algorithm>
#include <vector>

namespace pathfold {
namespace {

// A power law holds only roughly, and the less well the further a grid is from the one in question.
constexpr double kMisfit = 0.03;
constexpr double kMisfitPerHalving = 0.05;
constexpr double kLeastRelativeError = 0.1;  // as all rungs miss the law in the same way
constexpr double kChiSquareToRuleOut = 3;
constexpr double kProof = 4;  // errors of sampling

struct OrderFit {
  BiasFit fit;
  double chi_square = 0;
};

OrderFit fit_with_order(std::span<const Halving> halvings, double step, double order) {
  struct Term {
    double part = 0;   // of the bias that this halving removes, by the law
    double error = 0;  // with the misfit
    bool is_direct = false;
  };
  std::vector<Term> terms;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double by_law = 1;  // the part of the bias that no halving measures directly
  for (const Halving& halving : halvings) {
    const double ratio = halving.step / step;
    const double misfit = (kMisfit + kMisfitPerHalving * std::abs(std::log2(ratio))) * halving.change.value;
    const Term& term = terms.emplace_back(Term{.part = std::pow(ratio, order) * (1 - std::exp2(-order)),
                                               .error = std::max(std::hypot(halving.change.error, misfit), 1e-100),
                                               .is_direct = ratio < 1.001});
    const double x = term.part / term.error;
    const double y = halving.change.value / term.error;
    xx += x * x;
    xy += x * y;
    yy += y * y;
    if (term.is_direct) by_law -= term.part;
  }
  Offset bias;
  double noise = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const auto [part, error, is_direct] = terms[i];
    const double weight = by_law * part / error / error / xx + static_cast<double>(is_direct);
    bias.value += weight * halvings[i].change.value;
    bias.error = std::hypot(bias.error, weight * error);
    noise = std::hypot(noise, weight * halvings[i].change.error);
  }
  return {{bias, order, std::abs(bias.value) / noise}, std::max(yy - xy * xy / xx, 0.0)};
}

}  // namespace

BiasFit fit_bias(std::span<const Halving> measured, double step) {
  // A rung on which no path paid says nothing, and must not count as an exact zero.
  std::vector<Halving> halvings(measured.begin(), measured.end());
  std::erase_if(halvings, [](const Halving& one) { return one.change.value == 0 && one.change.error == 0; });
  if (halvings.empty()) return {};
  // The squares of a far tail's figures would underflow.
  const int exponent = std::ilogb(std::hypot(halvings[0].change.value, halvings[0].change.error));
  for (Halving& one : halvings)
    one.change = {std::ldexp(one.change.value, -exponent), std::ldexp(one.change.error, -exponent)};
  std::vector<OrderFit> fits;
  for (const double order : {1.0, 0.85, 1.2, 0.7, 1.4, 0.5, 1.6, 1.8, 2.0}) {
    fits.push_back(fit_with_order(halvings, step, order));
  }
  const double best = std::ranges::min(fits, {}, &OrderFit::chi_square).chi_square;
  BiasFit chosen = std::ranges::find_if(fits, [&](const OrderFit& one) {
                     return !(one.chi_square > best + kChiSquareToRuleOut);
                   })->fit;
  // Where no order fits, as when the bias changes its sign, the figure is less sure than the samples make it.
  const double scatter = std::sqrt(std::max(best / static_cast<double>(halvings.size()), 1.0));
  chosen.bias.error *= scatter;
  chosen.significance /= scatter;
  chosen.bias.error = std::hypot(chosen.bias.error, kLeastRelativeError * chosen.bias.value);
  chosen.bias = {std::ldexp(chosen.bias.value, exponent), std::ldexp(chosen.bias.error, exponent),
                 chosen.significance > kProof};
  return chosen;
}

}  // namespace pathfold
