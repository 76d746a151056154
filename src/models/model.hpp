// What a model is: state, one step of it, and what that step needs from the time grid. It knows no product.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "market/underlying.hpp"
#include "program/builder.hpp"

namespace pathfold {

class Model;

struct Asset {
  Underlying underlying;
  std::shared_ptr<const Model> model;
};

// What a model's first state variable holds.
enum class Coordinate { log_growth, level };  // log(spot / today's spot), or the spot itself

// The assets of one family, traced together: each Value here has one element per asset.
class AssetGroup {
 public:
  // `times` are the grid's, from 0. `brownian` is the group's part of the correlated normals, if there are any.
  AssetGroup(Builder& builder, std::vector<const Asset*> assets, const Curve& rate, std::span<const double> times,
             std::optional<Value> brownian);

  Builder& builder() const { return *builder_; }
  int width() const { return static_cast<int>(assets_.size()); }
  const std::vector<const Asset*>& assets() const { return assets_; }
  const Curve& rate() const { return *rate_; }
  std::span<const double> times() const { return times_; }

  Value initial_spot() const { return initial_spot_; }
  // The step's start and length: one number for all assets.
  Value time();
  Value dt();
  // The integral over the step of the rate less the dividend yield.
  Value carry();
  // The same group with `drift` added to its carry.
  AssetGroup with_drift(Value drift);

  // The standard normal that drives the spot over this step, correlated with those of other assets.
  Value brownian();
  // Two independent standard normals {along, across} such that the spot's is rho along + sqrt(1 - rho^2) across.
  // Use this or `brownian`, not both.
  std::pair<Value, Value> brownian_pair(Value rho);
  // The spot's normal as either of those gave it, or 0 if the model asked for neither.
  Value spot_normal() const { return *spot_normal_; }
  // Fresh draws, independent of all others.
  Value normal() { return builder_->normal(width()); }
  Value uniform() { return builder_->uniform(width()); }

  // One number per asset, or per asset and step, from a function of the asset.
  Value parameter(const std::function<double(const Asset&)>& of);
  Value column(const std::function<double(const Asset&, double from, double to)>& of);
  // The same from a member of the model's class.
  template <class M>
  Value parameter(double M::*member) {
    return parameter([member](const Asset& asset) { return model_of<M>(asset).*member; });
  }
  template <class M>
  static const M& model_of(const Asset& asset) {
    return static_cast<const M&>(*asset.model);
  }

 private:
  Builder* builder_;
  std::vector<const Asset*> assets_;
  const Curve* rate_;
  std::span<const double> times_;
  bool is_correlated_;
  std::optional<Value> brownian_;
  std::shared_ptr<Value> spot_normal_;  // shared with copies that have more drift
  Value initial_spot_;
  std::optional<Value> time_;
  std::optional<Value> dt_;
  std::optional<Value> carry_;
};

struct Step {
  std::vector<Value> state;    // at the end of the step, before `jump`
  Value variance;              // of the first variable's diffusion over the step, for crossing probabilities
  Value skew = 0;              // its expected rise per unit rise of that variable, from the middle of the step
  Value jump = 0;              // added to the first variable at the end of the step
  std::optional<Value> bound;  // below which the first variable cannot diffuse
  // The log of the chance of what the step chose by `seam`s that are jumps in truth, such as a count. Only Greeks read
  // it.
  Value log_likelihood = 0;
};

// What a model needs from the time grid.
struct StepNeeds {
  // True if a step of any length has the exact law at its end, and if it also has it all along the step.
  bool exact_at_dates = false;
  bool exact_between_dates = false;
  // The default where it is not exact: steps per year, and the fewest steps to any contract date that ends a trade.
  double steps_per_year = 0;
  int fewest_steps = 1;
  // Finer defaults: while a trade monitors the asset continuously, and up to given times as {until, steps per year}.
  double monitored_steps_per_year = 0;
  std::vector<std::pair<double, double>> early_steps_per_year;
  // And between two dates so close that they would get fewer than `fewest_steps`, as a payoff may read that return.
  double short_period_steps_per_year = 0;
  // The scheme breaks down beyond this step, whatever the job asks for.
  double longest_step = std::numeric_limits<double>::infinity();
  // The times at which the model's own parameters change.
  std::vector<double> knots;
};

// The volatility that vega moves.
struct VolScale {
  double size = 0;
  double room = 0;  // how far it can fall
};

// A parameter of a model, or a pillar or node of its volatility.
struct ModelInput {
  std::string name;  // empty for a pillar or node, and for a number that has no Greek
  double size = 1;   // of which a bump is a small share
  // How far it can move before the model, or its form, ends.
  double room_below = HUGE_VAL;
  double room_above = HUGE_VAL;
  std::optional<double> time;
  std::optional<double> strike;
  double value = 0;  // of a parameter

  // A parameter with a range.
  static ModelInput of(std::string name, double value, double lowest, double highest = HUGE_VAL) {
    const bool has_own_size = lowest == 0 && highest == HUGE_VAL && value > 1e-6;
    return {std::move(name), has_own_size ? value : 1, value - lowest, highest - value, {}, {}, value};
  }
};

class Model {
 public:
  virtual ~Model() = default;

  // Assets whose models give the same text share one class and one structure, and are traced together.
  virtual std::string family() const = 0;
  virtual Coordinate coordinate() const { return Coordinate::log_growth; }
  // True if a step can give NaN, which a payoff that only compares the spot would hide.
  virtual bool may_break_down() const { return false; }
  // True if the spot is known to grow, on average, at the rate less the dividend yield.
  virtual bool grows_at_carry() const { return true; }
  // The names by which a script reads the state variables; an empty name hides one.
  virtual std::vector<std::string> state_names() const { return {""}; }
  virtual StepNeeds needs() const = 0;
  // For control variates: true if the mean of the simulated spot is exactly its forward, on any grid.
  virtual bool keeps_forward() const { return false; }
  // And roughly the variance of the log of the spot between two times. A poor guess costs only efficiency.
  virtual double typical_variance(double from, double to) const { return 0.04 * (to - from); }
  // For vega: nothing if the model has no one volatility. If it has, a copy of the model with `shift` added to it.
  virtual std::optional<VolScale> vol_scale() const { return std::nullopt; }
  std::shared_ptr<const Model> with_vol_shift(double shift) const;
  // For the other Greeks: all that the job says of the model besides one flat volatility, and a copy with one moved.
  virtual std::vector<ModelInput> inputs() const = 0;
  std::shared_ptr<const Model> with_input_shift(std::size_t input, double shift) const;
  // True if log(spot / today's spot) has the same paths whatever today's spot is.
  virtual bool is_scale_free() const { return false; }

  // The jumps that a year has on average.
  virtual double jump_intensity() const { return 0; }

  // These two are called on the group's first model and speak for all of them: take numbers from `group`, not `this`.
  // A starting value of width 1 serves every asset.
  virtual std::vector<Value> start(AssetGroup& group) const = 0;
  virtual Step advance(AssetGroup& group, std::span<const Value> state) const = 0;

 protected:
  // A model never changes once it is shared, so the shifts are applied only to a new copy.
  virtual std::shared_ptr<Model> copy() const = 0;
  virtual void shift_vol(double shift);
  virtual void shift_input(std::size_t input, double shift) = 0;
};

}  // namespace pathfold
