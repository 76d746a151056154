#include "io/job_scenario_list.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "input/text.hpp"

namespace pathfold {

// The limits also catch percentages that were typed as plain numbers.
std::string complaint_about_shift(ShiftKind kind, double size) {
  const auto unless = [&](bool is_good, std::string_view expected) {
    return is_good ? "" : fmt::format("found {}; expected {}", size, expected);
  };
  switch (kind) {
    case ShiftKind::spot:
      return unless(size > -1 && size <= 9, "a relative shift above -1 and up to 9, such as -0.2 for -20%");
    case ShiftKind::vol_relative:
      return unless(size >= -1 && size <= 9, "a relative shift from -1 to 9, such as 0.5 for +50%");
    case ShiftKind::spot_absolute: return "";
    case ShiftKind::correlation: return unless(std::abs(size) <= 2, "a shift from -2 to 2");
    default: return unless(std::abs(size) <= 1, "a shift from -1 to 1, such as 0.01 for one point");
  }
}

std::size_t ScenarioList::factor(Factor factor) {
  const auto [known, is_new] = factors_by_name_.try_emplace(factor.name(), factors_.size());
  if (is_new) factors_.push_back(std::move(factor));
  return known->second;
}

std::optional<Problem> ScenarioList::add(Scenario scenario, Shifts shifts) {
  is_full_ = scenarios_.size() == kMaxScenarios || (scenarios_.size() + 1) * factors_.size() > kMaxScenarioCells;
  if (is_full_) {
    return Problem{scenario.place, fmt::format("expected at most {} scenarios, and {} scenarios times factors",
                                               kMaxScenarios, kMaxScenarioCells)};
  }
  const auto [known, is_new] = scenarios_by_name_.try_emplace(scenario.name, scenarios_.size());
  if (!is_new) {
    const Place& other = scenarios_[known->second].place;
    return Problem{scenario.place, fmt::format("{} is also the name of the scenario at {}:{}; expected each name once",
                                               in_quotes(scenario.name), other.file, other.line)};
  }
  scenarios_.push_back(std::move(scenario));
  shifts_.push_back(std::move(shifts));
  return std::nullopt;
}

void ScenarioList::move_into(ScenarioSet& set) && {
  set.shifts.assign(scenarios_.size() * factors_.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    for (const auto& [factor, size] : shifts_[i]) set.shifts[i * factors_.size() + factor] = size + 0.0;
  }
  set.factors = std::move(factors_);
  set.scenarios = std::move(scenarios_);
}

}  // namespace pathfold
