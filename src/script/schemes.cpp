#include "script/schemes.hpp"

#include <algorithm>
#include <limits>

namespace pathfold::script {
namespace {

using Row = std::vector<Value>;

Value coefficient(const Equations& equations, int variable, const Formula& formula, std::span<const Value> inputs) {
  return equations.variables[variable].scheme == Scheme::log_euler ? formula.divided_by(variable, inputs)
                                                                   : formula.value(inputs);
}

// a * b, leaving out the terms that the structure makes zero.
Value sparse_product(Value a, Value b) { return a.is(0) || b.is(0) ? 0 : a * b; }

Value dot(const Row& a, const Row& b, std::size_t count) {
  Value sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += sparse_product(a[i], b[i]);
  return sum;
}

class Stepper {
 public:
  Stepper(const Equations& equations, AssetGroup& group, std::span<const Value> inputs)
      : equations_(equations), group_(group), inputs_(inputs), mixing_(correlation_factor(equations, inputs)) {
    draw();
  }

  // The variance per year of a variable's diffusion.
  Value variance_rate(int variable) const {
    const Row loadings = independent_loadings(variable);
    return dot(loadings, loadings, loadings.size());
  }

  Value increment(int variable) const {
    const Equation& equation = equations_.variables[variable];
    const Row loadings = loadings_of(equations_, variable, inputs_);
    Value drift = drift_of(equations_, variable, inputs_);
    if (equation.scheme == Scheme::log_euler) drift -= 0.5 * variance_rate(variable);
    Value change = drift * group_.dt();
    for (std::size_t i = 0; i < loadings.size(); ++i) {
      const Value shock = shocks_[equation.diffusion[i].factor];
      change += loadings[i] * sqrt(group_.dt()) * shock;
      if (equation.scheme == Scheme::milstein) {
        change += sparse_product(slope_along_factor(equation.diffusion[i]), 0.5 * group_.dt() * (shock * shock - 1));
      }
    }
    return change;
  }

 private:
  Row independent_loadings(int variable) const {
    const Row loadings = loadings_of(equations_, variable, inputs_);
    Row result(equations_.factors);
    for (std::size_t i = 0; i < loadings.size(); ++i) {
      const Row& row = mixing_[equations_.variables[variable].diffusion[i].factor];
      for (std::size_t j = 0; j < row.size(); ++j) result[j] += sparse_product(loadings[i], row[j]);
    }
    return result;
  }

  void draw() {
    const std::size_t spot_factors = equations_.variables.front().diffusion.size();
    Row draws;
    for (int i = 0; i < equations_.factors; ++i)
      draws.push_back(i == 0 && spot_factors == 1 ? group_.brownian() : group_.normal());
    if (spot_factors > 1) {
      // The market's draw replaces the part of the independent draws that lies along the spot's loadings.
      Row direction = independent_loadings(0);
      const Value length = sqrt(dot(direction, direction, spot_factors));
      for (Value& part : direction) part = select(seam(length > 0), part / length, 0);
      const Value shift = group_.brownian() - dot(direction, draws, spot_factors);
      for (std::size_t i = 0; i < spot_factors; ++i) draws[i] += direction[i] * shift;
    }
    for (const Row& row : mixing_) shocks_.push_back(dot(row, draws, row.size()));
  }

  // The change in a loading per unit of its own factor. Reading has made sure that no other factor moves it.
  Value slope_along_factor(const Loading& loading) const {
    Value slope = 0;
    for (int other = 0; other < static_cast<int>(equations_.variables.size()); ++other) {
      if (!loading.formula.reads(other)) continue;
      for (const Loading& driver : equations_.variables[other].diffusion) {
        slope += product_or_zero(driver.formula.value(inputs_), loading.formula.derivative(other, inputs_));
      }
    }
    return slope;
  }

  const Equations& equations_;
  AssetGroup& group_;
  std::span<const Value> inputs_;
  std::vector<Row> mixing_;
  Row shocks_;  // by factor: correlated standard normals
};

// A path that ends above the bound may have touched it on the way. Without that chance the bias would fall only as the
// square root of the step.
Value absorbed(Value from, Value to, Value bound, Value variance, Value uniform) {
  const Value touches =
      seam(from <= bound || to <= bound) || uniform < exp(-2 * (from - bound) * (to - bound) / variance);
  return select(touches, bound, to);
}

}  // namespace

Value drift_of(const Equations& equations, int variable, std::span<const Value> inputs) {
  return coefficient(equations, variable, equations.variables[variable].drift, inputs);
}

std::vector<Value> loadings_of(const Equations& equations, int variable, std::span<const Value> inputs) {
  Row loadings;
  for (const Loading& loading : equations.variables[variable].diffusion) {
    loadings.push_back(coefficient(equations, variable, loading.formula, inputs));
  }
  return loadings;
}

std::vector<std::vector<Value>> correlation_factor(const Equations& equations, std::span<const Value> inputs) {
  // Above the rounding of single precision, so that a singular matrix works.
  constexpr double kTolerance = 1e-6;
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  std::vector<Row> lower;
  for (int i = 0; i < equations.factors; ++i) lower.emplace_back(i + 1);
  for (const FactorCorrelation& pair : equations.correlations)
    lower[pair.row][pair.column] = pair.formula.value(inputs);
  for (std::size_t i = 0; i < lower.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Value rest = lower[i][j] - dot(lower[i], lower[j], j);
      if (rest.is(0)) continue;
      lower[i][j] = select(seam(lower[j][j] > 0), rest / lower[j][j], select(seam(rest * rest < kTolerance), 0, kNan));
    }
    const Value pivot = 1 - dot(lower[i], lower[i], i);
    lower[i][i] = select(seam(abs(pivot) < kTolerance), 0, sqrt(pivot));
  }
  return lower;
}

Step take_step(const Equations& equations, AssetGroup& group, std::span<const Value> state,
               std::span<const Value> inputs) {
  const Stepper stepper(equations, group, inputs);
  Step step{{state.begin(), state.end()}, stepper.variance_rate(0) * group.dt()};
  // A dividend may have taken the spot below its bound.
  if (const Equation& spot = equations.variables.front(); spot.boundary != Boundary::none) {
    step.bound = min(spot.bound.value(inputs), state[0]);
  }
  std::size_t next_shortfall = equations.variables.size();
  for (int i = 0; i < static_cast<int>(equations.variables.size()); ++i) {
    const Equation& equation = equations.variables[i];
    const Value change = stepper.increment(i);
    Value& x = step.state[i];
    if (equation.scheme == Scheme::log_euler) {
      x = i == 0 ? x + change : x * exp(change);
    } else if (equation.boundary == Boundary::floor) {
      // Full truncation (Lord, Koekkoek and van Dijk): forgetting the shortfall would push the mean up.
      Value& shortfall = step.state[next_shortfall++];
      const Value free = x + (shortfall + change);
      x = max(free, equation.bound.value(inputs));
      shortfall = free - x;
    } else if (equation.boundary == Boundary::absorb) {
      const Value bound = equation.bound.value(inputs);
      x = absorbed(x, x + change, bound, stepper.variance_rate(i) * group.dt(), group.uniform());
      if (i == 0) step.variance = select(seam(state[0] <= bound), 0, step.variance);
    } else {
      x += change;
    }
  }
  return step;
}

}  // namespace pathfold::script
