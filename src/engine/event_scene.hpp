// The scene in which one trace of an event's body runs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/occasions.hpp"
#include "engine/traced_market.hpp"

namespace pathfold {

class DecisionObserver;

// What all trades of a program are traced with.
struct Tracing {
  Builder& builder;
  const Job& job;
  const TimeGrid& grid;
  TracedMarket& market;
  DecisionObserver* observer = nullptr;  // while an exercise rule is trained or bounded
  const Job* unshocked = nullptr;        // in a scenario: `job` as it was before
  bool draws_touches = false;            // of barriers, so that a path's value is what it really pays
  const Job* unbumped = nullptr;         // in a bumped market: the job that exercise rules were trained on
  int first_observed_step = 0;           // the events of earlier steps are left out
};

// One call of `pay`.
struct TracedFlow {
  Value present_value;
  std::vector<double> payment_times;  // one for each run
};

// What past runs asked for and the job does not have.
struct Gaps {
  std::map<int, std::set<double>> fixings;     // the times, by asset
  std::map<std::string, double> model_states;  // the first time, by name
};

class EventScene final : public Scene {
 public:
  EventScene(const Tracing& tracing, const Contract& contract, const Occasions& occasions, Phase phase,
             std::vector<Value>& variables, Gaps& gaps)
      : tracing_(tracing),
        contract_(contract),
        occasions_(occasions),
        phase_(phase),
        variables_(variables),
        gaps_(gaps) {}

  Value& operator[](Variable variable) override { return variables_.at(variable.index); }
  Value parameter(double value) override { return tracing_.builder.parameter(value); }
  Value parameter(std::span<const double> values) override;
  Value per_date(std::span<const double> values) override;
  Value time() override { return per_run(occasions_.times); }
  Value spot() override;
  Value log_spot() override;
  Value spot_today() override { return tracing_.market.spot(Phase::today, contract_.assets); }
  Value spot_before_shock() override { return spots_in(tracing_.unshocked); }
  Value spot_in_training() override { return spots_in(tracing_.unbumped); }
  Value model_state(std::string_view name) override;
  Value position() override;
  Value position_of(Value spot) override { return tracing_.market.position_of(spot, contract_.assets); }
  Value spot_of(Value position) override { return tracing_.market.spot_of(position, contract_.assets); }
  Bridge bridge() override;
  Value lowest_position() override { return extreme_position(-1); }
  Value highest_position() override { return extreme_position(1); }
  Value outcome_of(Value chance, int side) override;
  bool has_stored_paths() const override { return tracing_.market.is_stored(); }
  void pay(Value amount, Payment payment) override;
  Value exercise(const Offer& offer) override;  // in exercise_decision.cpp

  const std::vector<TracedFlow>& flows() const { return flows_; }

 private:
  bool is_known() const { return occasions_.steps.empty(); }
  bool is_past() const { return is_known() && occasions_.times[0] < 0; }
  Value spots_in(const Job* other);
  Value known_spot();
  Value extreme_position(int side);
  Value discount(Payment payment);
  Value per_run(const std::vector<double>& values);

  const Tracing& tracing_;
  const Contract& contract_;
  const Occasions& occasions_;
  Phase phase_;
  std::vector<Value>& variables_;
  Gaps& gaps_;
  std::vector<TracedFlow> flows_;
};

}  // namespace pathfold
