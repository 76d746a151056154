// Chooses control variates in two pilot runs: the first proposes indices and strikes, the second selects and weights.
// Neither knows the product, so a script gets what its built-in twin gets.
#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numeric>

#include "variance/controls.hpp"
#include "variance/regression.hpp"
#include "variance/sampling.hpp"

namespace pathfold {
namespace {

constexpr PathRange kProposalPaths{0, 4096};
constexpr PathRange kWeighingPaths{8192, 16384};
// What Sobol points leave of the error is not what independent ones do, so the weights are fitted to the means of
// blocks, each of which is a net.
constexpr PathRange kSobolWeighingPaths{16384, 32768};
constexpr std::size_t kSobolBlock = 128;

constexpr std::size_t kMostLoadedAssets = 16;  // more get equal weights
constexpr std::size_t kMostControls = 8;
constexpr double kLeastFRatio = 10;
// A sample says too little about a heavier tail: the control might miss its own mean in the run.
constexpr double kMostKurtosis = 200;
constexpr double kMostErrorsOffZero = 5;
// Of the payoff's variance; what is left below it is rounding.
constexpr double kPerfectFit = 1e-22;

struct Shape {
  double mean = 0;
  double variance = 0;
  double kurtosis = 0;

  explicit Shape(std::span<const double> values) {
    const auto count = static_cast<double>(values.size());
    mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    for (const double value : values) variance += (value - mean) * (value - mean) / count;
    for (const double value : values) kurtosis += std::pow((value - mean) * (value - mean) / variance, 2) / count;
  }

  // False for a constant, and for NaN.
  bool is_tame() const { return variance > 1e-24 * mean * mean && kurtosis < kMostKurtosis; }
};

// The indices that the others are made of: one for each asset, or for all, at the end and then averaged.
std::vector<Loadings> basic_indices(const SubjectTrade& trade) {
  const std::size_t assets = trade.drivers->correlation.size();
  const std::size_t together = assets > kMostLoadedAssets ? assets : 1;
  std::vector<Loadings> basics;
  for (std::size_t first = 0; first < (trade.drivers->dates.size() > 1 ? 2 : 1) * assets; first += together) {
    std::fill_n(&basics.emplace_back(2 * assets)[first], together, 1 / static_cast<double>(together));
  }
  return basics;
}

// Runs a pilot whose outputs are, for each trade that has controls, its price and then those.
PilotSample sample_controls(const Subject& subject, const std::vector<std::vector<Control>>& controls,
                            Sampling sampling, u64 seed, PathRange paths, int threads) {
  Rewriter rewriter(subject.program);
  rewriter.drop_outputs();
  const Rewriter::Copy copy = rewriter.copy();
  const std::vector<Value> prices = prices_in(rewriter, copy, subject);
  for (std::size_t i = 0; i < prices.size(); ++i) {
    if (controls[i].empty()) continue;
    rewriter.builder().output(prices[i]);
    ControlTracer trace(rewriter.builder(), copy, subject.trades[i]);
    for (const Control& control : controls[i]) rewriter.builder().output(trace(control));
  }
  const Program program = with_sampling(std::move(rewriter).finish(), sampling, subject.times, Precision::double_);
  return {lower(program), seed, paths, threads};
}

// The strike of the option on the index's growth that best explains the payoff.
double best_strike(std::span<const double> payoff, const std::vector<double>& index, double variance) {
  const auto growth_at = [&](double y) { return std::exp(y - 0.5 * variance); };
  std::vector<double> growth;
  for (const double y : index) growth.push_back(growth_at(y));
  Regression fit(payoff);
  fit.add(growth);
  const auto strike_at = [&](double deviations) { return growth_at(deviations * std::sqrt(variance)); };
  const auto loss = [&](double deviations) {
    const double strike = strike_at(deviations);
    std::vector<double> put = growth;
    for (double& value : put) value = std::max(strike - value, 0.0);
    return -fit.gain(put);
  };
  constexpr double kSpacing = 0.5;
  std::pair best(0.0, 0.0);
  for (int i = -5; i <= 5; ++i) best = std::min(best, {loss(i * kSpacing), i * kSpacing});
  constexpr int kBits = 26;
  return strike_at(
      boost::math::tools::brent_find_minima(loss, best.second - kSpacing, best.second + kSpacing, kBits).first);
}

// Adds the controls on the mix of some basic indices that best explains the payoff.
void propose_index(const SubjectTrade& trade, std::span<const double> payoff, std::span<const Control> basics,
                   std::span<const std::span<const double>> values, std::vector<Control>& proposed) {
  Regression fit(payoff);
  for (const std::span<const double> basic : values) fit.add(basic);
  const std::vector<double> weights = fit.weights();
  double size = 0;
  for (const double weight : weights) size += std::abs(weight);
  size = std::copysign(size, std::accumulate(weights.begin(), weights.end(), 0.0));
  if (size == 0) return;

  Loadings loadings(basics[0].loadings.size());
  std::vector<double> index(payoff.size());
  for (std::size_t k = 0; k < weights.size(); ++k) {
    for (std::size_t i = 0; i < loadings.size(); ++i) loadings[i] += weights[k] / size * basics[k].loadings[i];
    for (std::size_t path = 0; path < index.size(); ++path) index[path] += weights[k] / size * values[k][path];
  }
  const double variance = index_variance(trade, loadings);
  if (!(variance > 0)) return;
  const double strike = best_strike(payoff, index, variance);
  // Fixed strikes on the first index let the fit follow shapes other than one kink.
  if (proposed.empty()) {
    for (const double deviations : {-1.0, 0.0, 1.0}) {
      proposed.push_back({ControlKind::put, loadings, std::exp(deviations * std::sqrt(variance) - 0.5 * variance)});
    }
  }
  for (const ControlKind kind : {ControlKind::call, ControlKind::put}) proposed.push_back({kind, loadings, strike});
  for (const ControlKind kind : {ControlKind::growth, ControlKind::index, ControlKind::square})
    proposed.push_back({kind, loadings});
  if (!trade.drivers->forwards.empty()) proposed.push_back({ControlKind::forward, loadings});
}

std::vector<std::vector<Control>> propose_controls(const Subject& subject, u64 seed, int threads) {
  std::vector<std::vector<Control>> controls(subject.trades.size());
  for (std::size_t i = 0; i < controls.size(); ++i) {
    if (!subject.trades[i].drivers) continue;
    for (Loadings& basic : basic_indices(subject.trades[i])) controls[i].push_back({.loadings = std::move(basic)});
  }
  const PilotSample sample = sample_controls(subject, controls, {}, seed, kProposalPaths, threads);
  for (std::size_t i = 0, output = 0; i < controls.size(); ++i) {
    if (controls[i].empty()) continue;
    const std::vector<Control> basics = std::exchange(controls[i], {});
    const std::span<const double> payoff = sample[output++];
    std::vector<std::span<const double>> values;
    while (values.size() < basics.size()) values.push_back(sample[output++]);
    if (!Shape(payoff).is_tame()) continue;
    const auto propose = [&](std::size_t first, std::size_t count) {
      propose_index(subject.trades[i], payoff, std::span(basics).subspan(first, count),
                    std::span(values).subspan(first, count), controls[i]);
    };
    if (subject.trades[i].drivers->dates.size() > 1) {
      propose(0, basics.size() / 2);
      propose(basics.size() / 2, basics.size() / 2);
    }
    propose(0, basics.size());
  }
  return controls;
}

std::vector<double> block_means(std::span<const double> values, std::size_t block) {
  std::vector<double> means(values.size() / block);
  for (std::size_t i = 0; i < values.size(); ++i) means[i / block] += values[i] / static_cast<double>(block);
  return means;
}

// Takes the most useful control that is left, as long as its use is beyond chance. The payoff is output `first`.
void select_controls(int trade, const std::vector<Control>& proposed, const PilotSample& sample, std::size_t first,
                     std::size_t block, Tuning& tuning) {
  if (!Shape(sample[first]).is_tame()) return;
  std::vector<std::pair<const Control*, std::vector<double>>> candidates;
  for (std::size_t i = 0; i < proposed.size(); ++i) {
    const Shape shape(sample[first + 1 + i]);
    const double std_error = std::sqrt(shape.variance / static_cast<double>(sample.size()));
    if (shape.is_tame() && std::abs(shape.mean) < kMostErrorsOffZero * std_error) {
      candidates.emplace_back(&proposed[i], block_means(sample[first + 1 + i], block));
    }
  }
  const std::vector<double> payoff = block_means(sample[first], block);
  Regression fit(payoff);
  const double perfect = kPerfectFit * fit.misfit();
  for (std::size_t taken = 0; taken < kMostControls && !candidates.empty() && fit.misfit() > perfect; ++taken) {
    std::vector<double> gains;
    for (const auto& [control, values] : candidates) gains.push_back(fit.gain(values));
    const auto best = std::ranges::max_element(gains);
    if (!(*best * static_cast<double>(payoff.size()) > kLeastFRatio * (fit.misfit() - *best))) break;
    const auto chosen = candidates.begin() + (best - gains.begin());
    const Control& control = *chosen->first;
    fit.add(chosen->second);
    tuning.control_trades.push_back(trade);
    tuning.control_kinds.push_back(static_cast<int>(control.kind));
    tuning.control_strikes.push_back(control.strike);
    tuning.control_loadings.insert(tuning.control_loadings.end(), control.loadings.begin(), control.loadings.end());
    candidates.erase(chosen);
  }
  std::ranges::copy(fit.weights(), std::back_inserter(tuning.control_weights));
}

}  // namespace

void fit_controls(const Subject& subject, Sampling sampling, u64 seed, int threads, Tuning& tuning) {
  if (std::ranges::none_of(subject.trades, [](const SubjectTrade& trade) { return trade.drivers.has_value(); })) return;
  const std::vector<std::vector<Control>> proposed = propose_controls(subject, seed, threads);
  if (std::ranges::all_of(proposed, &std::vector<Control>::empty)) return;
  const PilotSample sample = sample_controls(subject, proposed, sampling, seed,
                                             sampling.is_sobol() ? kSobolWeighingPaths : kWeighingPaths, threads);
  for (std::size_t i = 0, output = 0; i < proposed.size(); ++i) {
    if (proposed[i].empty()) continue;
    select_controls(static_cast<int>(i), proposed[i], sample, output, sampling.is_sobol() ? kSobolBlock : 1, tuning);
    output += 1 + proposed[i].size();
  }
}

}  // namespace pathfold
