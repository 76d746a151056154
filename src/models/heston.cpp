#include "models/heston.hpp"

#include <algorithm>
#include <cmath>

#include "models/variance_step.hpp"

namespace pathfold {
namespace {

// The scheme divides by xi and kappa. These stand-ins for zero move no price by more than rounding does.
constexpr double kSmallestXi = 1e-10;
constexpr double kSmallestKappa = 1e-12;

}  // namespace

Heston::Heston(Fields& fields)
    : v0_(fields.number("v0", kNotNegative)),
      kappa_(std::max(fields.number("kappa", kNotNegative), kSmallestKappa)),
      theta_(fields.number("theta", kNotNegative)),
      xi_(std::max(fields.number("xi", kNotNegative), kSmallestXi)),
      rho_(fields.number("rho", kCorrelationRange)) {}

StepNeeds Heston::needs() const {
  // The martingale correction needs y < 1 (see variance_step.cpp). With a positive rho, that limits the step.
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
  // The log spot's exposure to the next variance, with the integral of variance by the trapezoid rule.
  const Value exposure = rho / xi * (1 + 0.5 * kappa * dt) - 0.25 * rho * rho * dt;
  const VarianceLaw law{
      .kept = 1 - reverted, .least_mean = theta * reverted, .spread = 0.5 * xi * xi * reverted / kappa};
  // The variance of the spot's independent part is this time times the sum of the variances at both ends.
  const Value independent_time = 0.5 * dt * (1 - rho * rho);
  const VarianceStep drawn = draw_variance(law, v, exposure, group.carry(), along);

  const Value both_ends = v + drawn.next;
  const Value increment =
      sqrt(both_ends) * (sqrt(independent_time) * across) + (both_ends * (-0.5 * independent_time) + drawn.log_growth);
  return {.state = {state[0] + increment, drawn.next}, .variance = both_ends * (0.5 * dt), .skew = rho * xi * dt};
}

std::shared_ptr<const Model> read_heston(Fields& fields, const Underlying& /*underlying*/, const Curve& /*rate*/) {
  return std::make_shared<Heston>(fields);
}

}  // namespace pathfold
