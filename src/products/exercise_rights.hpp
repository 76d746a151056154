// The rights to end a trade early, and the trained rule by which they are used.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/portable.hpp"

namespace pathfold {

struct Contract;

// The holder ends the trade when that raises its value, the issuer when that lowers it.
enum class Party { holder, issuer };

// The rule of one date. The default never exercises.
struct ExerciseRule {
  bool needs_positive_amount = false;  // where carrying on is never worth less than nothing
  std::vector<double> centres;         // by regressor
  std::vector<double> scales;
  std::vector<double> coefficients;  // of the gain from exercising, by term of the basis

  bool operator==(const ExerciseRule&) const = default;
};

// [right][time of the right's event]. Empty before training.
using ExercisePolicy = std::vector<std::vector<ExerciseRule>>;

// The sizes of a nested simulation.
struct DualPaths {
  u64 outer = 0;
  u64 inner = 0;
};

struct ExerciseRights {
  // One for each call of Scene::exercise, in the order in which those of one date run.
  std::vector<Party> parties;
  // The events that only correct the price for the gaps between exercise dates. Training does not run them.
  std::vector<std::size_t> correcting_events;
  // The same trade with fewer dates, if those events compare with it. Its rights follow these in the policy.
  std::shared_ptr<const Contract> coarser;
  u64 training_paths = 0;  // 0 leaves it to the engine
  std::optional<DualPaths> dual;
  ExercisePolicy policy;

  int add(Party party) {
    parties.push_back(party);
    return static_cast<int>(parties.size()) - 1;
  }
  bool need_training() const { return !parties.empty() && policy.empty(); }
};

}  // namespace pathfold
