#include "api/summary.hpp"

#include <fmt/core.h>

#include <cmath>

#include "scenarios/study_results.hpp"

namespace pathfold {
namespace {

Figure figure_of(const Estimate& estimate) { return {estimate.mean, estimate.std_error, estimate.low, estimate.high}; }

template <class Named>
std::map<std::string, Figure> figures_of(const std::vector<Named>& estimates) {
  std::map<std::string, Figure> figures;
  for (const Named& named : estimates) figures[named.name] = figure_of(named.value);
  return figures;
}

std::map<std::string, Figure> greeks_of(const std::vector<GreekResult>& greeks) {
  std::map<std::string, Figure> figures;
  for (const GreekResult& greek : greeks) (figures[greek.name()] = figure_of(greek.value)).method = greek.method();
  return figures;
}

Amount amount_of(const ProfitAndLoss& pnl) { return {pnl.value, pnl.std_error, pnl.doubtful != 0}; }

void add_scenarios(const ScenarioResults& found, PricedJob& priced) {
  auto shift = found.shifts.begin();
  auto pnl = found.trades.begin();
  for (const ScenarioResult& result : found.scenarios) {
    PricedScenario scenario{result.name, result.kind, result.ladder, {}, amount_of(result.portfolio)};
    for (const std::string& factor : found.factors) {
      if (const double size = *shift++; !std::isnan(size)) scenario.shifts[factor] = size;
    }
    while (scenario.trade_pnl.size() < priced.trades.size()) scenario.trade_pnl.push_back(amount_of(*pnl++));
    priced.scenarios.push_back(std::move(scenario));
  }
  const auto losses_from = [&](const std::vector<TailRisk>& risks, std::size_t first) {
    std::vector<TailLoss> losses;
    for (const double confidence : found.confidence) {
      const TailRisk& risk = risks[first + losses.size()];
      losses.push_back({confidence,
                        {risk.value_at_risk, risk.value_at_risk_error},
                        {risk.shortfall, risk.shortfall_error},
                        found.scenarios[risk.scenario].name});
    }
    return losses;
  };
  priced.value_at_risk = losses_from(found.portfolio_risk, 0);
  for (std::size_t first = 0; first < found.trade_risk.size(); first += found.confidence.size())
    priced.trade_value_at_risk.push_back(losses_from(found.trade_risk, first));
}

std::vector<PayoffDistribution> distributions_of(const DistributionResults& found) {
  std::vector<PayoffDistribution> all;
  auto quantile = found.quantiles.begin();
  auto bin = found.bins.begin();
  for (const DistributionSubject& subject : found.subjects) {
    PayoffDistribution one{subject.name, subject.kind, {subject.mean, subject.std_error}, subject.std_dev};
    for (const double level : found.levels) {
      const QuantileEstimate& at = *quantile++;
      one.quantiles.push_back({level,
                               {at.value, at.std_error, at.low, at.high, at.doubtful != 0},
                               {at.shortfall, at.shortfall_error, at.doubtful != 0}});
    }
    for (; one.histogram.size() < found.bins_each(); ++bin)
      one.histogram.push_back({bin->low, bin->high, bin->probability, bin->std_error});
    all.push_back(std::move(one));
  }
  for (const PointMass& mass : found.masses)
    all[mass.subject].point_masses.push_back({mass.value, mass.value, mass.probability, mass.std_error});
  return all;
}

}  // namespace

PricedJob summary_of(const RunRecord& record, const std::vector<std::string>& unused_columns) {
  const Results& results = record.results;
  PricedJob priced{.portfolio = figure_of(results.portfolio),
                   .netting_sets = figures_of(results.netting_sets),
                   .warnings = results.warnings,
                   .paths = results.paths,
                   .backend = record.backend()};
  for (const TradeResult& trade : results.trades) {
    priced.trades.push_back({trade.id, trade.quantity, figure_of(trade.price), trade.bias, greeks_of(trade.greeks),
                             figures_of(trade.outputs)});
    priced.trades.back().price.doubtful = trade.doubtful != 0;
  }
  priced.portfolio.doubtful = results.checks.portfolio_doubtful != 0;
  for (const NettingSetResult& set : results.netting_sets) priced.netting_sets[set.name].doubtful = set.doubtful != 0;
  for (const LeftOutRow& row : record.left_out)
    priced.warnings.push_back(fmt::format("line {} of the book is left out: {}", row.line, row.reason));
  for (const std::string& title : unused_columns)
    priced.warnings.push_back(fmt::format("the column {} of the book is not used", title));
  priced.portfolio_greeks = greeks_of(results.portfolio_greeks);
  for (const GreekResult& greek : results.portfolio_greeks) {
    const GreekLabel& label = greek.label();
    priced.greek_inputs[greek.name()] = {label.kind, label.asset, label.other, label.time, label.strike};
  }
  if (results.scenarios) add_scenarios(*results.scenarios, priced);
  if (results.distribution) priced.distributions = distributions_of(*results.distribution);
  return priced;
}

}  // namespace pathfold
