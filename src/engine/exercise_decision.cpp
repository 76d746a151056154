#include "engine/exercise_decision.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

namespace pathfold {
namespace {

// Each named state variable, such as Heston's variance, averaged over the assets that have it by their exposure.
std::vector<Value> model_regressors(const Tracing& tracing, const Contract& contract, Phase phase, Value exposure) {
  constexpr double kTinyExposure = 1e-30;
  std::map<std::string, std::vector<int>> seats_by_name;
  for (int seat = 0; seat < std::ssize(contract.assets); ++seat) {
    for (const std::string& name : tracing.job.assets[contract.assets[seat]].model->state_names()) {
      if (!name.empty()) seats_by_name[name].push_back(seat);
    }
  }
  std::vector<Value> regressors;
  for (const auto& [name, seats] : seats_by_name) {
    std::vector<int> assets;
    for (const int seat : seats) assets.push_back(contract.assets[seat]);
    const Value state = tracing.market.model_state(phase, assets, name);
    if (seats.size() == 1) {
      regressors.push_back(state);
      continue;
    }
    const Value weights = abs(gather(exposure, seats)) + kTinyExposure;
    regressors.push_back(reduce(Op::add, weights * state) / reduce(Op::add, weights));
  }
  return regressors;
}

std::vector<Value> all_regressors(const Tracing& tracing, const Contract& contract, Phase phase, const Offer& offer) {
  std::vector<Value> regressors = offer.regressors;
  if (!offer.exposures.empty()) {
    const std::vector<Value> states = model_regressors(tracing, contract, phase, offer.exposures[0]);
    const auto place = regressors.begin() + std::min<std::ptrdiff_t>(std::ssize(regressors), 2);
    regressors.insert(place, states.begin(), states.end());
  }
  regressors.resize(std::clamp<std::size_t>(regressors.size(), 1, ExerciseBasis::kMostRegressors));
  return regressors;
}

}  // namespace

Value EventScene::exercise(const Offer& offer) {
  if (is_past()) return 0;
  const ExercisePolicy& policy = contract_.exercise.policy;
  const auto of_rule = [&](const auto& read) {
    std::vector<double> by_run;
    for (const int index : occasions_.indices) {
      const bool is_known = !policy.empty() && index < std::ssize(policy.at(offer.right));
      by_run.push_back(is_known ? read(policy[offer.right][index]) : 0);
    }
    return per_run(by_run);
  };
  const auto entry = [&](std::vector<double> ExerciseRule::*list, std::size_t i) {
    return of_rule([&](const ExerciseRule& rule) { return i < (rule.*list).size() ? (rule.*list)[i] : 0.0; });
  };

  Decision decision{.offer = offer,
                    .occasions = occasions_,
                    .phase = phase_,
                    .flows_so_far = variables_.back(),
                    .amount = offer.amount * discount(offer.payment),
                    .regressors = all_regressors(tracing_, contract_, phase_, offer)};
  for (const TracedFlow& flow : flows_) decision.flows_so_far += flow.present_value;

  std::vector<Value> squashed;
  for (std::size_t i = 0; i < decision.regressors.size(); ++i) {
    decision.squashed.push_back(
        squash(decision.regressors[i], entry(&ExerciseRule::centres, i), entry(&ExerciseRule::scales, i)));
    squashed.push_back(decision.squashed.back().u);
  }
  const ExerciseBasis basis = ExerciseBasis::of_rules(
      static_cast<int>(squashed.size()), policy.empty() ? std::span<const ExerciseRule>() : policy.at(offer.right));
  std::vector<Value> coefficients;
  for (int term = 0; term < basis.design().shape.deciding_terms; ++term) {
    coefficients.push_back(entry(&ExerciseRule::coefficients, term));
  }
  const Value least_amount =
      of_rule([](const ExerciseRule& rule) { return rule.needs_positive_amount ? 0 : -HUGE_VAL; });
  decision.has_choice = offer.is_open && seam(offer.amount > least_amount);
  // Often no path nearby has a choice: all are out of the money, or have exercised.
  // On the boundary of a good rule both choices are worth the same, so Greeks keep each path's choice.
  decision.is_taken = guard(decision.has_choice, seam(basis.gain(coefficients, squashed) > 0), 0);
  if (tracing_.observer != nullptr) return tracing_.observer->decide(*this, decision);
  // An adjoint sweep then recalls the choice, and need not make it again.
  return tracing_.job.simulation.greeks.empty() ? decision.is_taken : detach(decision.is_taken);
}

void record_runs(Builder& builder, const Decision& decision, const std::vector<Value>& values,
                 std::vector<DecisionRun>& runs) {
  const Occasions& occasions = decision.occasions;
  std::vector<int> outputs;
  for (const Value& value : values) {
    outputs.push_back(decision.phase == Phase::step ? builder.output_on_steps(value, occasions.steps)
                                                    : builder.output(value));
  }
  for (std::size_t run = 0; run < occasions.times.size(); ++run) {
    const int step = occasions.steps.empty() ? -1 : occasions.steps[run];
    runs.push_back({decision.offer.right, occasions.indices[run], step, occasions.times[run], outputs});
    for (int& output : outputs) ++output;
  }
}

void sort_runs(std::vector<DecisionRun>& runs) {
  std::ranges::sort(runs, {}, [](const DecisionRun& run) { return std::pair(run.step, run.right); });
}

}  // namespace pathfold
