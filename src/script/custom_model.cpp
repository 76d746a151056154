#include "script/custom_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "script/schemes.hpp"

namespace pathfold {
namespace script {
namespace {

class CustomModel final : public Model {
 public:
  CustomModel(Equations equations, StepNeeds needs) : equations_(std::move(equations)), needs_(std::move(needs)) {}

  std::string family() const override { return "custom " + equations_.structure(); }
  StepNeeds needs() const override { return needs_; }
  bool may_break_down() const override { return !needs_.exact_at_dates; }
  bool grows_at_carry() const override { return false; }

  // Nothing tells a parameter's range, but it usually ends where the parameter is 0, 1 or -1.
  std::vector<ModelInput> inputs() const override {
    std::vector<ModelInput> inputs;
    for (std::size_t i = 0; i < equations_.parameters.size(); ++i) {
      const double value = equations_.parameters[i];
      inputs.push_back(
          {.name = equations_.parameter_names[i], .size = value != 0 ? std::abs(value) : 1, .value = value});
      if (value == 0 || value == -1) inputs.back().room_below = 0;
      if (value == 1) inputs.back().room_above = 0;
    }
    return inputs;
  }

  Coordinate coordinate() const override {
    return equations_.variables.front().scheme == Scheme::log_euler ? Coordinate::log_growth : Coordinate::level;
  }

  std::vector<std::string> state_names() const override {
    // Scripts read the first variable as `spot`.
    std::vector<std::string> names{""};
    for (const Equation& equation : std::span(equations_.variables).subspan(1)) names.push_back(equation.name);
    names.resize(names.size() + floors());
    return names;
  }

  std::vector<Value> start(AssetGroup& group) const override {
    const std::vector<Value> inputs = parameters(group);
    const Value zeros = group.parameter([](const Asset&) { return 0.0; });
    std::vector<Value> state{coordinate() == Coordinate::level ? group.initial_spot() : zeros};
    for (const Equation& equation : std::span(equations_.variables).subspan(1)) {
      state.push_back(zeros + equation.initial.value(inputs));
    }
    state.resize(state.size() + floors(), zeros);
    return state;
  }

  Step advance(AssetGroup& group, std::span<const Value> state) const override {
    std::vector<Value> inputs = parameters(group);
    std::copy_n(state.begin(), equations_.variables.size(), inputs.begin());
    if (coordinate() == Coordinate::log_growth) inputs[0] = group.initial_spot() * exp(state[0]);
    // The middle of the step integrates a function of time to second order.
    inputs[equations_.input(StepInput::time)] = group.time() + 0.5 * group.dt();
    inputs[equations_.input(StepInput::rate)] = group.column([&](const Asset&, double from, double to) {
      return group.rate().integral(from, to);
    }) / group.dt();
    inputs[equations_.input(StepInput::dividend_yield)] = group.column([](const Asset& asset, double from, double to) {
      return asset.underlying.dividend_yield.integral(from, to);
    }) / group.dt();
    return take_step(equations_, group, state, inputs);
  }

 private:
  std::shared_ptr<Model> copy() const override { return std::make_shared<CustomModel>(*this); }
  void shift_input(std::size_t input, double shift) override { equations_.parameters.at(input) += shift; }

  std::size_t floors() const { return std::ranges::count(equations_.variables, Boundary::floor, &Equation::boundary); }

  // The formulas' inputs, with only the parameters filled in.
  std::vector<Value> parameters(AssetGroup& group) const {
    std::vector<Value> inputs(equations_.first_parameter());
    for (std::size_t i = 0; i < equations_.parameters.size(); ++i) {
      inputs.push_back(group.parameter(
          [i](const Asset& asset) { return AssetGroup::model_of<CustomModel>(asset).equations_.parameters[i]; }));
    }
    return inputs;
  }

  Equations equations_;
  StepNeeds needs_;
};

constexpr double kInstant = 1e-4;

// Today's state, with the rates just after `time`. All are literals, with which a formula gives a literal.
std::vector<Value> literal_inputs(const Equations& equations, const Underlying& underlying, const Curve& rate,
                                  double time) {
  std::vector<Value> inputs(equations.first_parameter());
  inputs.insert(inputs.end(), equations.parameters.begin(), equations.parameters.end());
  inputs[0] = underlying.spot;
  for (std::size_t i = 1; i < equations.variables.size(); ++i) inputs[i] = equations.variables[i].initial.value(inputs);
  inputs[equations.input(StepInput::time)] = time + kInstant;
  inputs[equations.input(StepInput::rate)] = rate.integral(time, time + kInstant) / kInstant;
  inputs[equations.input(StepInput::dividend_yield)] =
      underlying.dividend_yield.integral(time, time + kInstant) / kInstant;
  return inputs;
}

bool is_finite_literal(const Value& value) { return std::isfinite(*value.literal()); }

void check_start(Fields& fields, const Equations& equations, std::span<const Value> today) {
  for (int i = 0; i < static_cast<int>(equations.variables.size()); ++i) {
    const Equation& equation = equations.variables[i];
    Fields table = fields.table("state").table(equation.name);
    const double start = *today[i].literal();
    const auto refuse_start = [&](const std::string& expected) {
      (i == 0 ? fields : table)
          .problem(i == 0 ? "spot" : "initial", fmt::format("is {}; expected {}", start, expected));
    };
    if (!std::isfinite(start)) {
      refuse_start("a finite number");
    } else if (equation.scheme == Scheme::log_euler && start <= 0) {
      refuse_start("a positive number, as the scheme is \"log_euler\"");
    } else if (equation.boundary != Boundary::none && !(start >= *equation.bound.value(today).literal())) {
      refuse_start(fmt::format("at least the variable's lower bound, {}", *equation.bound.value(today).literal()));
    } else if (!is_finite_literal(drift_of(equations, i, today))) {
      table.problem("drift", "is not a finite number at today's values");
    } else if (!std::ranges::all_of(loadings_of(equations, i, today), is_finite_literal)) {
      table.problem("diffusion", "is not a finite number at today's values");
    }
  }
  for (const std::vector<Value>& row : correlation_factor(equations, today)) {
    if (!fields.is_good() || std::ranges::all_of(row, is_finite_literal)) continue;
    fields.problem("correlations",
                   "no Brownian motions have these correlations at today's values; expected each "
                   "within [-1, 1], and a positive semidefinite matrix");
  }
}

// True if the variables, or under log-Euler their logarithms, are Brownian motions with drift. Only the drift may
// follow a rate that changes.
bool has_constant_coefficients(const Equations& equations, std::span<const Value> today, bool rates_change) {
  Builder scratch(1);
  std::vector<Value> inputs(today.begin(), today.end());
  for (int i = 0; i <= equations.input(StepInput::time); ++i) inputs[i] = scratch.normal();
  std::vector<Value> with_rates = inputs;
  for (const StepInput rate : {StepInput::rate, StepInput::dividend_yield}) {
    if (rates_change) with_rates[equations.input(rate)] = scratch.normal();
  }
  const auto is_constant = [](const Value& value) { return value.literal().has_value(); };
  for (int i = 0; i < static_cast<int>(equations.variables.size()); ++i) {
    if (equations.variables[i].boundary != Boundary::none || !is_constant(drift_of(equations, i, inputs)) ||
        !std::ranges::all_of(loadings_of(equations, i, with_rates), is_constant)) {
      return false;
    }
  }
  return std::ranges::all_of(equations.correlations, [&](const FactorCorrelation& pair) {
    return is_constant(pair.formula.value(with_rates));
  });
}

// True if the drifts are linear in the rates between these two, so that a step may take the mean rates.
bool is_linear_between(const Equations& equations, std::span<const Value> first, std::span<const Value> second) {
  std::vector<Value> between;
  for (std::size_t i = 0; i < first.size(); ++i) between.push_back(first[i] + 0.25 * (second[i] - first[i]));
  for (int i = 0; i < static_cast<int>(equations.variables.size()); ++i) {
    const double from = *drift_of(equations, i, first).literal();
    const double to = *drift_of(equations, i, second).literal();
    const double gap = *drift_of(equations, i, between).literal() - (from + 0.25 * (to - from));
    if (!(std::abs(gap) <= 1e-12 * (std::abs(from) + std::abs(to)))) return false;
  }
  return true;
}

// Per year: the fastest rate at which today's drifts pull the variables, alone or in pairs.
double stiffness(const Equations& equations, std::span<const Value> today) {
  const auto slope = [&](int of, int by) {
    const Equation& equation = equations.variables[of];
    const Value direct = equation.drift.derivative(by, today);
    return *(of == by && equation.scheme == Scheme::log_euler ? direct - drift_of(equations, of, today) : direct)
                .literal();
  };
  double fastest = 0;
  for (int i = 0; i < static_cast<int>(equations.variables.size()); ++i) {
    for (int j = 0; j <= i; ++j) {
      const double speed = std::sqrt(std::abs(slope(i, j) * slope(j, i)));
      if (std::isfinite(speed)) fastest = std::max(fastest, speed);
    }
  }
  return fastest;
}

StepNeeds needs_of(const Equations& equations, std::span<const Value> today, const Underlying& underlying,
                   const Curve& rate) {
  constexpr double kStepsPerYear = 512;
  constexpr int kFewestSteps = 128;
  // Euler's step overstates the variance of a mean-reverting variable by half the product of its speed and the step.
  constexpr double kStepsPerReversion = 250;

  StepNeeds needs;
  const auto add_knots = [&](StepInput input, const Curve& curve) {
    if (equations.reads(equations.input(input))) std::ranges::copy(curve.knots(), std::back_inserter(needs.knots));
  };
  add_knots(StepInput::rate, rate);
  add_knots(StepInput::dividend_yield, underlying.dividend_yield);
  std::ranges::sort(needs.knots);
  const auto is_linear_to = [&](double knot) {
    return is_linear_between(equations, today, literal_inputs(equations, underlying, rate, knot));
  };
  if (has_constant_coefficients(equations, today, !needs.knots.empty()) &&
      std::ranges::all_of(needs.knots, is_linear_to)) {
    needs.exact_at_dates = needs.exact_between_dates = true;
    return needs;
  }
  const double speed = stiffness(equations, today);
  needs.steps_per_year = std::max(kStepsPerYear, std::ceil(kStepsPerReversion * speed));
  needs.fewest_steps = kFewestSteps;
  if (speed > 0) needs.longest_step = 1 / speed;
  return needs;
}

}  // namespace
}  // namespace script

std::shared_ptr<const Model> read_custom_model(Fields& fields, const Underlying& underlying, const Curve& rate) {
  std::optional<script::Equations> equations = script::read_equations(fields);
  if (!equations) return nullptr;
  const std::vector<Value> today = script::literal_inputs(*equations, underlying, rate, 0);
  script::check_start(fields, *equations, today);
  StepNeeds needs = script::needs_of(*equations, today, underlying, rate);
  return std::make_shared<script::CustomModel>(std::move(*equations), std::move(needs));
}

}  // namespace pathfold
