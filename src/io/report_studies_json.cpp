// Scenarios and distributions as JSON.
#include <fmt/core.h>

#include <cmath>

#include "io/json_text.hpp"
#include "io/report_studies.hpp"
#include "io/text_format.hpp"
#include "scenarios/study_results.hpp"

namespace pathfold {
namespace {

// Leaves out the items for which `text_of` gives nothing.
std::string joined_json(std::size_t count, std::string_view separator,
                        const std::function<std::string(std::size_t)>& text_of) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::string item = text_of(i); !item.empty()) text.append(text.empty() ? "" : separator).append(item);
  }
  return text;
}

std::string profit_members(const ProfitAndLoss& profit) {
  return fmt::format(R"("pnl": {}, "std_error": {}{})", json_number(profit.value), json_number(profit.std_error),
                     doubt_member(static_cast<int>(profit.doubtful)));
}

std::string scenario_json(const Results& results, std::size_t index) {
  const ScenarioResults& found = *results.scenarios;
  const ScenarioResult& scenario = found.scenarios[index];
  const std::string shifts = joined_json(found.factors.size(), ", ", [&](std::size_t factor) {
    const double shift = found.shifts[index * found.factors.size() + factor];
    return std::isnan(shift) ? "" : json_text(found.factors[factor]) + ": " + json_number(shift);
  });
  const std::string trades = joined_json(results.trades.size(), ", ", [&](std::size_t trade) {
    return fmt::format("{}: {{{}}}", json_text(results.trades[trade].id),
                       profit_members(found.trades[index * results.trades.size() + trade]));
  });
  return fmt::format(R"({{"name": {}, "kind": {}{}, "shifts": {{{}}}, {},)"
                     "\n    "
                     R"("trades": {{{}}}}})",
                     json_text(scenario.name), json_text(scenario.kind),
                     scenario.ladder.empty() ? "" : R"(, "ladder": )" + json_text(scenario.ladder), shifts,
                     profit_members(scenario.portfolio), trades);
}

std::string risk_members(const ScenarioResults& found, const TailRisk& risk) {
  return fmt::format(R"("value_at_risk": {}, "value_at_risk_error": {}, "expected_shortfall": {}, )"
                     R"("expected_shortfall_error": {}, "at_scenario": {})",
                     json_number(risk.value_at_risk), json_number(risk.value_at_risk_error),
                     json_number(risk.shortfall), json_number(risk.shortfall_error),
                     json_text(found.scenarios[risk.scenario].name));
}

std::string risk_json(const Results& results, std::size_t level) {
  const ScenarioResults& found = *results.scenarios;
  const std::string trades = joined_json(results.trades.size(), ",\n     ", [&](std::size_t trade) {
    return fmt::format("{}: {{{}}}", json_text(results.trades[trade].id),
                       risk_members(found, found.trade_risk[trade * found.confidence.size() + level]));
  });
  return fmt::format(R"({{"confidence": {}, {},)"
                     "\n    "
                     R"("trades": {{{}}}}})",
                     json_number(found.confidence[level]), risk_members(found, found.portfolio_risk[level]), trades);
}

std::string quantile_json(double level, const QuantileEstimate& quantile) {
  return fmt::format(R"({{"level": {}, "value": {}, "std_error": {}, "ci_low": {}, "ci_high": {}, )"
                     R"("expected_shortfall": {}, "expected_shortfall_error": {}{}}})",
                     json_number(level), json_number(quantile.value), json_number(quantile.std_error),
                     json_number(quantile.low), json_number(quantile.high), json_number(quantile.shortfall),
                     json_number(quantile.shortfall_error), doubt_member(quantile.doubtful));
}

std::string subject_json(const DistributionResults& found, std::size_t index) {
  constexpr std::string_view kNextItem = ",\n     ";
  const DistributionSubject& subject = found.subjects[index];
  const std::string quantiles = joined_json(found.levels.size(), kNextItem, [&](std::size_t i) {
    return quantile_json(found.levels[i], found.quantiles[index * found.levels.size() + i]);
  });
  const std::string masses = joined_json(found.masses.size(), kNextItem, [&](std::size_t i) {
    const PointMass& mass = found.masses[i];
    if (mass.subject != static_cast<i64>(index)) return std::string();
    return fmt::format(R"({{"value": {}, "probability": {}, "std_error": {}}})", json_number(mass.value),
                       json_number(mass.probability), json_number(mass.std_error));
  });
  const std::string bins = joined_json(found.bins_each(), kNextItem, [&](std::size_t i) {
    const HistogramBin& bin = found.bins[index * found.bins_each() + i];
    return fmt::format(R"({{"low": {}, "high": {}, "count": {}, "probability": {}, "std_error": {}}})",
                       json_number(bin.low), json_number(bin.high), bin.count, json_number(bin.probability),
                       json_number(bin.std_error));
  });
  return fmt::format(R"({{"name": {}, "kind": {}, "mean": {}, "std_error": {}, "std_dev": {},)"
                     "\n    \"quantiles\": [\n     {}],\n    \"point_masses\": [{}],\n    \"histogram\": [\n     {}]}}",
                     json_text(subject.name), json_text(subject.kind), json_number(subject.mean),
                     json_number(subject.std_error), json_number(subject.std_dev), quantiles, masses, bins);
}

void append_study_list(std::string& text, std::string_view name, std::size_t count,
                       const std::function<std::string(std::size_t)>& text_of) {
  text += fmt::format(",\n  \"{}\": [", name);
  append_each(text, count,
              [&](std::size_t i, std::string& part) { part.append(i == 0 ? "\n   " : ",\n   ").append(text_of(i)); });
  text += "]";
}

std::string study_opening(std::string_view name, u64 paths, double seconds) {
  return fmt::format(R"("{}": {{"paths": {}, "seconds": {})", name, paths, json_number(seconds));
}

}  // namespace

void append_study_json(std::string& text, const Results& results) {
  if (const auto& found = results.scenarios) {
    text += study_opening("scenarios", found->paths, found->seconds);
    append_study_list(text, "results", found->scenarios.size(),
                      [&](std::size_t i) { return scenario_json(results, i); });
    if (!found->confidence.empty())
      append_study_list(text, "value_at_risk", found->confidence.size(),
                        [&](std::size_t i) { return risk_json(results, i); });
    text += "},\n ";
  }
  if (const auto& found = results.distribution) {
    text += study_opening("distribution", found->paths, found->seconds);
    append_study_list(text, "results", found->subjects.size(), [&](std::size_t i) { return subject_json(*found, i); });
    text += "},\n ";
  }
}

}  // namespace pathfold
