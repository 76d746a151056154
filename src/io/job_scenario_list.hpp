// The scenarios of a job while they are read: ladders, stresses and historical ones.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/requests.hpp"

namespace pathfold {

// Empty if a shift of this kind may have this size, and otherwise what was expected.
std::string complaint_about_shift(ShiftKind kind, double size);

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

}  // namespace pathfold
