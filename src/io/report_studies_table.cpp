// Scenarios and distributions as tables for people.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/report_studies.hpp"
#include "io/text_format.hpp"
#include "scenarios/requests.hpp"
#include "scenarios/study_results.hpp"

namespace pathfold {
namespace {

constexpr auto kRight = TextTable::Align::right;
constexpr std::size_t kMostScenariosShown = 100;
constexpr std::size_t kWorstShown = 5;
constexpr std::size_t kMostTradeColumns = 4;
constexpr std::size_t kMostMassesShown = 8;
constexpr std::size_t kMostSubjectsShown = 8;

// No figure here is good to more digits than single precision shows.
Rounding rounding_of(double value, double std_error) { return {value, std_error, Precision::single}; }

std::string with_error(double value, double std_error) {
  const Rounding round = rounding_of(value, std_error);
  return std_error > 0 ? round(value) + " +- " + round(std_error) : round(value);
}

std::string percent(double share) { return fmt::format("{:.10g}%", 100 * share); }

std::string profit_table(const Results& results, const std::string& title, std::span<const std::size_t> scenarios) {
  const ScenarioResults& found = *results.scenarios;
  const std::size_t trades = results.trades.size();
  const std::size_t shown = trades > 1 && trades <= kMostTradeColumns ? trades : 0;
  std::vector<TextTable::Column> columns{{title}, {"portfolio P&L", kRight}, {"std error", kRight}};
  for (std::size_t i = 0; i < shown; ++i) columns.push_back({results.trades[i].id, kRight});
  TextTable table(columns);
  const auto mark = [](const ProfitAndLoss& profit) { return profit.doubtful != 0 ? " (doubtful)" : ""; };
  for (const std::size_t scenario : scenarios) {
    const ProfitAndLoss& total = found.scenarios[scenario].portfolio;
    const Rounding round = rounding_of(total.value, total.std_error);
    std::vector<std::string> row{found.scenarios[scenario].name, round(total.value),
                                 round(total.std_error) + mark(total)};
    for (const ProfitAndLoss& profit : std::span(found.trades).subspan(scenario * trades, shown))
      row.push_back(with_error(profit.value, profit.std_error) + mark(profit));
    table.add_row(row);
  }
  return table.has_rows() ? "\n" + table.text() : "";
}

std::string risk_table(const ScenarioResults& found) {
  TextTable table({{"confidence"}, {"value at risk", kRight}, {"expected shortfall", kRight}, {"at scenario"}});
  for (std::size_t i = 0; i < found.confidence.size(); ++i) {
    const TailRisk& risk = found.portfolio_risk[i];
    table.add_row({percent(found.confidence[i]), with_error(risk.value_at_risk, risk.value_at_risk_error),
                   with_error(risk.shortfall, risk.shortfall_error), found.scenarios[risk.scenario].name});
  }
  return table.has_rows() ? "\n" + table.text() : "";
}

std::string scenario_tables(const Results& results) {
  const ScenarioResults& found = *results.scenarios;
  std::vector<std::size_t> named;
  std::vector<std::size_t> historical;
  for (std::size_t i = 0; i < found.scenarios.size(); ++i)
    (found.scenarios[i].kind == kHistorical ? historical : named).push_back(i);
  std::ranges::stable_sort(historical, {}, [&](std::size_t i) { return found.scenarios[i].portfolio.value; });
  const auto first = [](std::span<const std::size_t> all, std::size_t most) {
    return all.first(std::min(all.size(), most));
  };
  std::string text = profit_table(results, "scenario", first(named, kMostScenariosShown));
  if (named.size() > kMostScenariosShown)
    text += fmt::format("These are the first {} of {}. `--json` lists them all.\n", kMostScenariosShown,
                        grouped(named.size()));
  text += profit_table(results, fmt::format("worst of {} historical", grouped(historical.size())),
                       first(historical, kWorstShown));
  return text + risk_table(found) +
         fmt::format("{}{} in {}. Amounts include quantities{}.\n", counted(found.scenarios.size(), "scenario"),
                     found.paths > 0 ? " on " + counted(found.paths, "path") : "", duration_text(found.seconds),
                     found.confidence.empty() ? "" : "; value at risk and shortfall are losses");
}

std::string mass_line(const DistributionResults& found, std::size_t subject) {
  std::vector<PointMass> masses;
  std::ranges::copy_if(found.masses, std::back_inserter(masses),
                       [&](const PointMass& mass) { return mass.subject == static_cast<i64>(subject); });
  std::ranges::stable_sort(masses, std::greater(), &PointMass::probability);
  std::string text;
  for (const PointMass& mass : std::span(masses).first(std::min(masses.size(), kMostMassesShown)))
    text +=
        fmt::format("{}{:.6g} on {:.3g}%", text.empty() ? "Point masses: " : ", ", mass.value, 100 * mass.probability);
  return text.empty() ? "" : text + (masses.size() > kMostMassesShown ? " of paths, and others.\n" : " of paths.\n");
}

std::string subject_table(const DistributionResults& found, std::size_t index) {
  const DistributionSubject& subject = found.subjects[index];
  TextTable table({{"level"}, {"quantile", kRight}, {"expected shortfall", kRight}, {"tail"}});
  for (std::size_t i = 0; i < found.levels.size(); ++i) {
    const QuantileEstimate& quantile = found.quantiles[index * found.levels.size() + i];
    table.add_row(
        {percent(found.levels[i]), with_error(quantile.value, quantile.std_error),
         with_error(quantile.shortfall, quantile.shortfall_error),
         std::string(found.levels[i] > 0.5 ? "upper" : "lower") + (quantile.doubtful != 0 ? ", doubtful" : "")});
  }
  const std::string whose = subject.kind == "portfolio"
                                ? "the portfolio"
                                : (subject.kind == "trade" ? "trade " : "netting set ") + printable(subject.name);
  return fmt::format("\nDiscounted payoff of {}: mean {}, deviation {:.4g}\n{}{}", whose,
                     with_error(subject.mean, subject.std_error), subject.std_dev, table.text(),
                     mass_line(found, index));
}

std::string distribution_tables(const Results& results) {
  const DistributionResults& found = *results.distribution;
  // The totals of one trade are that trade.
  const std::size_t shown = results.trades.size() == 1 ? 1 : std::min(found.subjects.size(), kMostSubjectsShown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += subject_table(found, i);
  return text + fmt::format("{} on {} in {}. Amounts include quantities. `--json` has {}the histograms.\n",
                            counted(found.subjects.size(), "distribution"), counted(found.paths, "path"),
                            duration_text(found.seconds), shown < found.subjects.size() ? "them all, and " : "");
}

}  // namespace

std::string study_tables(const Results& results) {
  return (results.scenarios ? scenario_tables(results) : "") +
         (results.distribution ? distribution_tables(results) : "");
}

}  // namespace pathfold
