// The [scenarios] and [distribution] tables. docs/scenarios.md and docs/distribution.md describe them.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/job_book.hpp"
#include "scenarios/requests.hpp"

namespace pathfold {

// These take the top table. Their results are used only if no problem was recorded.
std::shared_ptr<const ScenarioSet> read_scenarios(Fields& top, const NamedFiles& files);
// `correlated` are the assets, of `assets`, whose correlations [market] gives.
std::shared_ptr<const DistributionRequest> read_distribution(Fields& top, std::size_t assets,
                                                             std::span<const int> correlated);

// A number or a list of them, each strictly between 0 and 1. The result increases.
std::vector<double> read_levels(Fields& fields, std::string_view key, std::vector<double> fallback);

// Empty if a shift of this kind may have this size, and otherwise what was expected.
std::string complaint_about_shift(ShiftKind kind, double size);

// Collects scenarios from their several sources.
class ScenarioList {
 public:
  using Shifts = std::vector<std::pair<std::size_t, double>>;  // each with its factor

  std::size_t factor(Factor factor);
  const Factor& factor_at(std::size_t index) const { return factors_[index]; }
  // Returns its problem, or nothing.
  std::optional<Problem> add(Scenario scenario, Shifts shifts);
  bool is_full() const { return is_full_; }
  bool empty() const { return scenarios_.empty(); }
  void move_into(ScenarioSet& set) &&;

 private:
  std::vector<Factor> factors_;
  std::map<std::string, std::size_t> factors_by_name_;
  std::vector<Scenario> scenarios_;
  std::map<std::string, std::size_t> scenarios_by_name_;
  std::vector<Shifts> shifts_;
  bool is_full_ = false;
};

// The key `history` of [scenarios]: a CSV file with a scenario on each row.
void read_shift_history(Fields& scenarios, const NamedFiles& files, ScenarioList& list);

}  // namespace pathfold
