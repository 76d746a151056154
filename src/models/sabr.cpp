// The vol is stepped exactly. Over a step the spot is a displaced lognormal whose volatility has the same level and
// slope as vol * S^beta. The scheme is of weak order two away from zero, and each step is a martingale.
#include "models/sabr.hpp"

#include <algorithm>
#include <cmath>

#include "models/skewed_step.hpp"

namespace pathfold {
namespace {

// Stand-ins for zero that move no price: the scheme divides by beta, and takes the logs of the spot and of alpha.
constexpr double kSmallestBeta = 1e-9;
constexpr double kSmallestSabrLevel = 1e-30;
// Within this many deviations of zero, a step allows for absorption.
constexpr double kNearZero = 5;

// (e^x - 1) / x, the mean of e^(x t) for t from 0 to 1.
Value mean_growth(Value x) { return select(seam(equal(x, 0)), 1, expm1(x) / x); }

// What one step of the vol does, and its part in the spot's step.
struct VolStep {
  Value rho;
  Value along;   // the normal that drives the vol
  Value across;  // the spot's other normal
  Value spread;  // nu * sqrt(dt)

  Value log_change() const { return spread * along - 0.5 * spread * spread; }
  // The step's expected variance over that at the vol of its start.
  Value variance_growth() const { return mean_growth(spread * spread); }
  // The share of the variance that `across` drives, when `along` is 0.
  Value across_share() const { return (1 - rho * rho) * variance_growth() / (1 + 0.25 * spread * spread); }

  // The change in the log of a lognormal martingale whose deviation over the step would be `deviation` if the vol
  // stayed. `moves` is 1, or 0 to leave out the skew that the vol's change adds.
  Value log_martingale(Value deviation, Value moves) const {
    const Value tilt = min(max(moves * deviation * (-0.5 * rho * spread), -kMostTilt), kMostTilt);
    const Value scale = sqrt(across_share());
    const Value independent = deviation * (moves * along * (0.5 * spread * scale) + scale);
    return skewed_step(deviation * rho, tilt, along) + independent * (across - 0.5 * independent);
  }
};

class Sabr final : public Model {
 public:
  Sabr(Fields& fields, double spot)
      : alpha_(std::max(fields.number("alpha", kNotNegative), kSmallestSabrLevel)),
        beta_(std::max(fields.number("beta", {0, 1}), kSmallestBeta)),
        rho_(fields.number("rho", kCorrelationRange)),
        nu_(fields.number("nu", kNotNegative)),
        lognormal_vol_(alpha_ * std::pow(spot, beta_ - 1)) {}

  std::string family() const override { return is_lognormal() ? "lognormal sabr" : "sabr"; }
  Coordinate coordinate() const override { return is_lognormal() ? Coordinate::log_growth : Coordinate::level; }
  // The step works on log(vol / alpha). The vol itself is computed only if a script reads it.
  std::vector<std::string> state_names() const override { return {"", "", "vol"}; }
  std::optional<VolScale> vol_scale() const override {
    return alpha_ > kSmallestSabrLevel ? VolScale{alpha_, alpha_} : VolScale{};
  }
  std::vector<ModelInput> inputs() const override {
    return {ModelInput::of("alpha", alpha_, 0), ModelInput::of("beta", beta_, 0, 1), ModelInput::of("rho", rho_, -1, 1),
            ModelInput::of("nu", nu_, 0)};
  }
  bool is_scale_free() const override { return is_lognormal(); }

  StepNeeds needs() const override {
    const bool is_exact = is_lognormal() && nu_ == 0;
    const double vol = std::min(lognormal_vol_, 4.0);
    return {.exact_at_dates = is_exact,
            .exact_between_dates = is_exact,
            .steps_per_year = std::max({32.0, 96 * nu_ * nu_, 64 * vol * vol}),
            .fewest_steps = 32,
            .monitored_steps_per_year = 128,
            .longest_step = nu_ > 0 ? 1 / (nu_ * nu_) : StepNeeds{}.longest_step};
  }

  std::vector<Value> start(AssetGroup& group) const override {
    return {is_lognormal() ? 0 : group.initial_spot(), 0, group.parameter(&Sabr::alpha_)};
  }

  Step advance(AssetGroup& group, std::span<const Value> state) const override {
    const Value rho = group.parameter(&Sabr::rho_);
    const auto [along, across] = group.brownian_pair(rho);
    const VolStep vol{rho, along, across, group.parameter(&Sabr::nu_) * sqrt(group.dt())};
    Step step = is_lognormal() ? lognormal_step(group, state, vol) : absorbed_step(group, state, vol);
    const Value log_vol = state[1] + vol.log_change();
    step.state.push_back(log_vol);
    step.state.push_back(group.parameter(&Sabr::alpha_) * exp(log_vol));
    return step;
  }

 private:
  std::shared_ptr<Model> copy() const override { return std::make_shared<Sabr>(*this); }
  void shift_vol(double shift) override {
    lognormal_vol_ *= 1 + shift / alpha_;
    alpha_ += shift;
  }
  void shift_input(std::size_t input, double shift) override {
    *std::array{&alpha_, &beta_, &rho_, &nu_}.at(input) += shift;
  }

  bool is_lognormal() const { return beta_ == 1; }

  static Step lognormal_step(AssetGroup& group, std::span<const Value> state, const VolStep& vol) {
    const Value deviation = exp(state[1]) * (group.parameter(&Sabr::alpha_) * sqrt(group.dt()));
    return {.state = {state[0] + (vol.log_martingale(deviation, 1) + group.carry())},
            .variance = step_variance(deviation, vol),
            .skew = deviation * (2 * vol.rho * vol.spread)};
  }

  static Step absorbed_step(AssetGroup& group, std::span<const Value> state, const VolStep& vol) {
    const Value beta = group.parameter(&Sabr::beta_);
    const Value spot = state[0];
    // The spot less its carry is a martingale, on a clock that the carry speeds up or slows down.
    const Value clock = group.dt() * mean_growth(2 * (beta - 1) * group.carry());
    const Value log_scale = log(group.parameter(&Sabr::alpha_) * beta * sqrt(clock));
    const Value tangent = exp((beta - 1) * log(max(spot, kSmallestSabrLevel)) + (state[1] + log_scale));
    // The deviation of the log of spot + displacement. S^beta bends away from its tangent, which lowers the variance.
    const Value bend = (1 - beta) / (4 * beta);
    const Value capped = min(tangent, 1 / sqrt(3 * bend));
    const Value deviation = capped * (1 - bend * capped * capped);

    // In that log, zero lies this far below the spot.
    const Value distance = -log1p(-beta);
    const Value is_near = seam(deviation > 2 * distance / (kNearZero + sqrt(kNearZero * kNearZero + 2 * distance)));
    const Value change = vol.log_martingale(deviation, select(is_near, 0, 1));
    // Near zero the step is Gaussian in that log, so the chance that its bridge survives is exact. Weighting the spot
    // with that chance gives it the mean of the absorbed process.
    const Value variance = deviation * deviation * (vol.rho * vol.rho + vol.across_share());
    const Value survival = guard(is_near, 1 - exp(max(distance + change, 0) * (-2 * distance) / variance), 1);
    const Value level = spot * (1 / beta);
    const Value next = max(spot + level * expm1(change), 0) * survival;
    return {.state = {next + next * expm1(group.carry())},
            .variance = step_variance(level * deviation, vol) * (1 + expm1(change)),
            .skew = 2 * (level * deviation) * (vol.rho * vol.spread + deviation),
            .bound = 0};
  }

  // With the vol of the step's middle.
  static Value step_variance(Value deviation, const VolStep& vol) {
    return deviation * deviation * (max(1 + vol.spread * vol.along, 0) * vol.variance_growth());
  }

  double alpha_;
  double beta_;
  double rho_;
  double nu_;
  double lognormal_vol_;  // today
};

}  // namespace

std::shared_ptr<const Model> read_sabr(Fields& fields, const Underlying& underlying, const Curve& /*rate*/) {
  return std::make_shared<Sabr>(fields, underlying.spot);
}

}  // namespace pathfold
