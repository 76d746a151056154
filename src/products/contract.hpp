// What a product is: variables, and events that observe the market on dates and pay. It knows no model.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "products/exercise_rights.hpp"
#include "program/value.hpp"

namespace pathfold {

// A number or array that a trade keeps along each path.
struct Variable {
  int index = -1;
};

// When the flows of an event are paid.
struct Payment {
  int index = -1;
};

// The diffusion of the spot since the previous moment, as a Brownian bridge between two positions.
// A jump or a dividend may follow at its end, so the scene's own position can differ from `to`.
struct Bridge {
  Value from;
  Value to;
  Value variance;  // 0 today and on past dates
  Value skew = 0;  // how much `variance` rises per unit of position, from the middle of the two ends
};

// A chance to end the trade for an amount, giving up all later flows. The offers of one contract have the same number
// of regressors, and of exposures.
struct Offer {
  int right = 0;  // from ExerciseRights::add
  Value amount;
  Payment payment;
  Value is_alive = 1;
  Value is_open = 1;  // implies is_alive
  // What the value of carrying on depends on, most important first. The engine adds the models' own state.
  std::vector<Value> regressors;
  // Up to three holdings of the assets whose gains follow that value, most important first. They steady the training.
  std::vector<Value> exposures;
};

// What an event sees and does. Market values have one element per asset of the trade, in the trade's order.
// The same body serves past dates (from the fixing history), today, and the simulated future.
class Scene {
 public:
  virtual ~Scene() = default;

  virtual Value& operator[](Variable variable) = 0;

  // Contract terms are data, so trades that differ only in them share a kernel.
  virtual Value parameter(double value) = 0;
  virtual Value parameter(std::span<const double> values) = 0;
  // One number for each of the event's times.
  virtual Value per_date(std::span<const double> values) = 0;
  // In years from today.
  virtual Value time() = 0;

  // After any dividend of this date.
  virtual Value spot() = 0;
  // Cheaper than log(spot()).
  virtual Value log_spot() = 0;
  // Today's spot, whatever the date.
  virtual Value spot_today() = 0;
  // The same for a term of the contract, such as a strike: a scenario's shock does not move it.
  virtual Value spot_before_shock() = 0;
  // The same for the scale of a regressor: a bump does not move it, so that the rule's boundary stays.
  virtual Value spot_in_training() = 0;
  // A named state variable of the assets' models.
  virtual Value model_state(std::string_view name) = 0;

  // Positions are the model's own increasing measure of the spot, in which it diffuses; comparing them costs nothing.
  virtual Value position() = 0;
  virtual Value position_of(Value spot) = 0;
  virtual Value spot_of(Value position) = 0;
  // For continuous events: the bridge, and a draw of the lowest or highest position since the previous moment.
  virtual Bridge bridge() = 0;
  virtual Value lowest_position() = 0;
  virtual Value highest_position() = 0;
  // Takes the chance that the bridge misses a barrier below (side -1) or above (side 1). A price may keep the chance;
  // a payoff's distribution gets 0 or 1, drawn with it.
  virtual Value outcome_of(Value chance, int side) = 0;
  // True if the trade reads paths that a book has stored for many trades.
  virtual bool has_stored_paths() const { return false; }

  // Adds a flow, discounted from its payment time. One that was paid before today is worth nothing.
  virtual void pay(Value amount, Payment payment) = 0;
  // Whether the contract's policy takes the offer; never on a past date. The caller pays and ends the trade.
  virtual Value exercise(const Offer& offer) = 0;
};

struct Event {
  // Increasing. A continuous event has two, its first and last moment; it runs on both, on each grid time between
  // them, and on each date between them that the history has for all of the trade's assets. Today it runs twice: on the
  // day's fixing, if there is one, and on the spot.
  std::vector<double> times;
  bool continuous = false;
  std::function<void(Scene&)> body;
  // Above 0 for a continuous event that has a step bias under any model: the default that keeps the bias small.
  double steps_per_year = 0;
};

// Events on one date run in the order in which they were declared.
struct Contract {
  std::vector<int> assets;  // indices into the job's assets; may be empty
  std::vector<std::vector<double>> initial_values;
  std::vector<std::vector<double>> payments;
  std::vector<Event> events;
  std::vector<std::pair<std::string, Variable>> reports;
  ExerciseRights exercise;

  Variable variable(double initial) { return variable(std::vector{initial}); }
  // An array keeps its width.
  Variable variable(std::vector<double> initial) {
    initial_values.push_back(std::move(initial));
    return {static_cast<int>(initial_values.size()) - 1};
  }
  // One time for each time of the event that uses it, or a single time for them all.
  Payment payment(std::vector<double> times) {
    payments.push_back(std::move(times));
    return {static_cast<int>(payments.size()) - 1};
  }
  void on(std::vector<double> times, std::function<void(Scene&)> body) {
    events.push_back({std::move(times), false, std::move(body)});
  }
  void throughout(double from, double until, std::function<void(Scene&)> body) {
    events.push_back({{from, until}, true, std::move(body)});
  }
  // Reports the mean of a number's final value, with its standard error.
  void report(std::string name, Variable variable) { reports.emplace_back(std::move(name), variable); }
};

}  // namespace pathfold
