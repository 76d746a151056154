// One traced exercise decision, as training and the dual bound see it.
#pragma once

#include <vector>

#include "engine/event_scene.hpp"
#include "engine/exercise_basis.hpp"

namespace pathfold {

struct Decision {
  const Offer& offer;
  const Occasions& occasions;
  Phase phase;
  Value flows_so_far;  // these two are present values
  Value amount;
  std::vector<Value> regressors;  // the offer's, and the models' state
  std::vector<Squashed> squashed;
  Value has_choice;
  Value is_taken;  // by the policy
};

class DecisionObserver {
 public:
  virtual ~DecisionObserver() = default;
  // Returns whether the path exercises.
  virtual Value decide(Scene& scene, const Decision& decision) = 0;
};

// One run of a decision, and the outputs that were made for it.
struct DecisionRun {
  int right = 0;
  int index = 0;  // among the times of its event
  int step = -1;  // -1 today
  double time = 0;
  std::vector<int> outputs;
};

// Makes an output of each value on each run of the decision, and adds the runs to `runs`.
void record_runs(Builder& builder, const Decision& decision, const std::vector<Value>& values,
                 std::vector<DecisionRun>& runs);
// Into the order in which a path meets them.
void sort_runs(std::vector<DecisionRun>& runs);

}  // namespace pathfold
