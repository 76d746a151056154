#include "variance/controls.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// [step][asset]: the weight of each normal in the index. A step's move counts in each date from its own on.
std::vector<double> index_weights(const SubjectTrade& trade, const Loadings& loadings) {
  const Drivers& drivers = *trade.drivers;
  const std::size_t assets = drivers.correlation.size();
  std::vector<double> weights(drivers.deviations.size());
  for (int step = 0; step <= trade.last_step; ++step) {
    const auto dates_left = static_cast<double>(drivers.dates.end() - std::ranges::lower_bound(drivers.dates, step));
    const double share = dates_left / static_cast<double>(drivers.dates.size());
    for (std::size_t i = 0; i < assets; ++i) {
      weights[step * assets + i] = drivers.deviations[step * assets + i] * (loadings[i] + share * loadings[assets + i]);
    }
  }
  return weights;
}

// Black's formula for a forward of 1; `sign` is 1 for a call and -1 for a put.
double option_on_growth(double sign, double strike, double variance) {
  const double deviation = std::sqrt(variance);
  const double d = 0.5 * deviation - std::log(strike) / deviation;
  return sign * (evaluate(Op::normal_cdf, sign * d) - strike * evaluate(Op::normal_cdf, sign * (d - deviation)));
}

}  // namespace

double index_variance(const SubjectTrade& trade, const Loadings& loadings) {
  const Correlation& correlation = trade.drivers->correlation;
  const std::vector<double> weights = index_weights(trade, loadings);
  double variance = 0;
  for (std::size_t row = 0; row < weights.size(); row += correlation.size()) {
    for (std::size_t i = 0; i < correlation.size(); ++i) {
      for (std::size_t j = 0; j < correlation.size(); ++j) {
        variance += weights[row + i] * correlation(i, j) * weights[row + j];
      }
    }
  }
  return variance;
}

Value ControlTracer::operator()(const Control& control) {
  if (control.kind == ControlKind::forward) return forward(control.loadings);
  if (!indices_.contains(control.loadings)) {
    const Value normals = copy_[trade_.drivers->normals];
    const Value weights = builder_.column(index_weights(trade_, control.loadings), normals.width());
    indices_[control.loadings] = {builder_.sum_over_steps(reduce(Op::add, weights * normals)),
                                  index_variance(trade_, control.loadings)};
  }
  const auto [index, variance] = indices_[control.loadings];
  if (control.kind == ControlKind::index) return index;
  if (control.kind == ControlKind::square) return index * index - builder_.parameter(variance);
  const Value growth = exp(index - builder_.parameter(0.5 * variance));
  if (control.kind == ControlKind::growth) return growth - 1;
  const double sign = control.kind == ControlKind::call ? 1 : -1;
  return max(sign * (growth - builder_.parameter(control.strike)), 0) -
         builder_.parameter(option_on_growth(sign, control.strike, variance));
}

Value ControlTracer::forward(const Loadings& loadings) {
  const Drivers& drivers = *trade_.drivers;
  const std::size_t assets = drivers.correlation.size();
  std::vector<double> weights(drivers.forwards.size());
  const auto add = [&](int step, double share, const double* of_assets) {
    for (std::size_t i = 0; i < assets; ++i) weights[step * assets + i] += share * of_assets[i] / drivers.forwards[i];
  };
  add(trade_.last_step, 1, loadings.data());
  for (const int step : drivers.dates) add(step, 1 / static_cast<double>(drivers.dates.size()), &loadings[assets]);
  std::vector<int> steps;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const auto step = static_cast<int>(i / assets);
    if (weights[i] != 0 && (steps.empty() || steps.back() != step)) steps.push_back(step);
  }
  const auto width = static_cast<int>(assets);
  const Value surprise = copy_[drivers.spots] - builder_.column(drivers.forwards, width);
  const Value term = reduce(Op::add, builder_.column(std::move(weights), width) * surprise);
  return builder_.sum_over_steps(guard(builder_.on_steps(steps), term, 0));
}

Program with_controls(const Subject& subject, const Tuning& tuning) {
  Rewriter rewriter(subject.program);
  const Rewriter::Copy copy = rewriter.copy();
  std::vector<Value> prices = prices_in(rewriter, copy, subject);
  std::map<int, ControlTracer> tracers;
  auto loadings = tuning.control_loadings.begin();
  for (std::size_t i = 0; i < tuning.control_trades.size(); ++i) {
    const int index = tuning.control_trades[i];
    const SubjectTrade& trade = subject.trades.at(index);
    const auto count = 2 * static_cast<std::ptrdiff_t>(trade.drivers.value().correlation.size());
    require(count <= tuning.control_loadings.end() - loadings, "a control lacks its loadings");
    const Control control{static_cast<ControlKind>(tuning.control_kinds.at(i)),
                          {loadings, loadings + count},
                          tuning.control_strikes.at(i)};
    loadings += count;
    ControlTracer& trace = tracers.try_emplace(index, rewriter.builder(), copy, trade).first->second;
    prices[index] += rewriter.builder().parameter(-tuning.control_weights.at(i)) * trace(control);
  }
  keep_outputs(rewriter, copy, subject, prices, [&](const Rewriter::Tally& tally) { return copy[tally.value]; });
  return std::move(rewriter).finish();
}

}  // namespace pathfold
