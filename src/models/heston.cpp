#include "models/heston.hpp"

#include <algorithm>
#include <cmath>

namespace pathfold {
namespace {

// The scheme divides by xi and kappa. These stand-ins for zero move no price by more than rounding does.
constexpr double kSmallestXi = 1e-10;
constexpr double kSmallestKappa = 1e-12;
// Keeps a variance that is stuck at zero from giving 0 / 0.
constexpr double kTinyDenominator = 1e-35;
// Andersen's switch between the two arms, in variance over squared mean.
constexpr double kCriticalPsi = 1.5;

struct VarianceStep {
  Value next;
  Value martingale;  // A (next - mean) - log E exp(A (next - mean)): its exponential has mean 1
};

// Draws the next variance from its conditional mean and half its conditional variance. The costly operations of the
// two arms are shared through selects, since some path of a warp takes each arm at almost every step. Everything is
// centred on the mean, so nothing cancels when xi is small and `exposure` (A) is large.
VarianceStep draw_variance(Value mean, Value half_variance, Value exposure, Value z) {
  const Value mean_squared = mean * mean;
  // Either arm is a sound step near the switch, so Greeks keep each path on its own.
  const Value is_quadratic = seam(half_variance <= (0.5 * kCriticalPsi) * mean_squared);

  // Quadratic arm: next = (a + b z)^2. Exponential arm: 0, or with probability q exponential with mean `scale`.
  const Value a2 = sqrt(abs(mean_squared - half_variance));
  const Value half_second_moment = 0.5 * mean_squared + half_variance;
  const Value inverse = reciprocal(select(is_quadratic, mean + a2, mean * half_second_moment) + kTinyDenominator);

  const Value b2 = half_variance * inverse;
  const Value quadratic_change = (b2 * z + 2 * sqrt(a2 * b2)) * z - b2;

  const Value scale = half_second_moment * inverse * half_second_moment;
  const Value q = mean * inverse * mean_squared;
  const Value exponential = scale * max(tail_exponent(z) + log(q + kTinyDenominator), 0);

  const Value change = select(is_quadratic, quadratic_change, exponential - mean);

  // With y = 2 A b^2 the quadratic arm's log E is A a^2 y / (1 - y) - (log(1 - y) + y) / 2.
  // With y = A scale the exponential arm's is log(1 + A mean / (1 - y)) - A mean.
  const Value y = exposure * select(is_quadratic, b2 + b2, scale);
  const Value damped = exposure * reciprocal(1 - y);
  const Value logarithm = log1p(select(is_quadratic, -y, damped * mean));
  const Value correction = select(is_quadratic, y * (damped * a2 - 0.5) - 0.5 * logarithm, logarithm - exposure * mean);
  return {max(mean + change, 0), exposure * change - correction};
}

}  // namespace

Heston::Heston(Fields& fields)
    : v0_(fields.number("v0", kNotNegative)),
      kappa_(std::max(fields.number("kappa", kNotNegative), kSmallestKappa)),
      theta_(fields.number("theta", kNotNegative)),
      xi_(std::max(fields.number("xi", kNotNegative), kSmallestXi)),
      rho_(fields.number("rho", kCorrelationRange)) {}

StepNeeds Heston::needs() const {
  // The martingale correction exists only while y < 1 above, which with a positive rho limits the step.
  const double longest = rho_ > 0 ? std::min(0.5 / (rho_ * xi_), 1 / kappa_) : StepNeeds{}.longest_step;
  // The variance changes by its own size in about 1 / pace years. The factors come from measured bias.
  const double first_years_variance = theta_ - (v0_ - theta_) * std::expm1(-kappa_) / kappa_;
  const double pace = xi_ * xi_ / std::max(first_years_variance, 1e-8);
  return {.steps_per_year = std::max({64.0, 32 * kappa_, 64 * xi_, std::min(12 * std::sqrt(pace), 512.0)}),
          .fewest_steps = 32,
          .monitored_steps_per_year = std::clamp(24 * pace, 128.0, 2048.0),
          .short_period_steps_per_year = std::min(16 * pace, 1024.0),
          .longest_step = longest};
}

double Heston::typical_variance(double from, double to) const {
  return theta_ * (to - from) - (v0_ - theta_) * std::exp(-kappa_ * from) * std::expm1(-kappa_ * (to - from)) / kappa_;
}

std::optional<VolScale> Heston::vol_scale() const {
  return VolScale{std::sqrt(0.5 * (v0_ + theta_)), std::sqrt(std::min(v0_, theta_))};
}

void Heston::shift_vol(double shift) {
  v0_ = std::pow(std::sqrt(v0_) + shift, 2);
  theta_ = std::pow(std::sqrt(theta_) + shift, 2);
}

std::vector<ModelInput> Heston::inputs() const {
  return {ModelInput::of("v0", v0_, 0), ModelInput::of("kappa", kappa_, 0), ModelInput::of("theta", theta_, 0),
          ModelInput::of("xi", xi_, 0), ModelInput::of("rho", rho_, -1, 1)};
}

void Heston::shift_input(std::size_t input, double shift) {
  *std::array{&v0_, &kappa_, &theta_, &xi_, &rho_}.at(input) += shift;
}

std::vector<Value> Heston::start(AssetGroup& group) const { return {0, group.parameter(&Heston::v0_)}; }

Step Heston::advance(AssetGroup& group, std::span<const Value> state) const {
  const Value kappa = group.parameter(&Heston::kappa_);
  const Value theta = group.parameter(&Heston::theta_);
  const Value xi = group.parameter(&Heston::xi_);
  const Value rho = group.parameter(&Heston::rho_);
  const Value dt = group.dt();
  const auto [along, across] = group.brownian_pair(rho);

  const Value v = state[1];
  const Value reverted = -expm1(-kappa * dt);
  const Value spread = 0.5 * xi * xi * reverted / kappa;
  const Value mean = v * (1 - reverted) + theta * reverted;
  const Value half_variance = v * (spread * (1 - reverted)) + 0.5 * spread * theta * reverted;
  // The log spot's exposure to the next variance, with the integral of variance by the trapezoid rule.
  const Value exposure = rho / xi * (1 + 0.5 * kappa * dt) - 0.25 * rho * rho * dt;
  const VarianceStep drawn = draw_variance(mean, half_variance, exposure, along);

  const Value both_ends = v + drawn.next;
  const Value independent = both_ends * (0.5 * dt * (1 - rho * rho));
  const Value increment = sqrt(independent) * across + (-0.5 * independent + (drawn.martingale + group.carry()));
  return {.state = {state[0] + increment, drawn.next}, .variance = both_ends * (0.5 * dt), .skew = rho * xi * dt};
}

std::shared_ptr<const Model> read_heston(Fields& fields, const Underlying& /*underlying*/, const Curve& /*rate*/) {
  return std::make_shared<Heston>(fields);
}

}  // namespace pathfold
