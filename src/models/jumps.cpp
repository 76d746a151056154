#include "models/jumps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/black_scholes.hpp"
#include "models/heston.hpp"

namespace pathfold {
namespace {

// The expected jumps in one step. Longer steps are split, which keeps the table of a step within 128 counts.
constexpr double kMostJumpsPerStep = 32;
constexpr std::size_t kMostJumpTableSize = std::size_t{1} << 26;
// Counts that are less likely than this are never drawn. Only importance sampling goes below 2^-33.
constexpr double kSmallestUniform = 0x1p-64;

// P(count > n) for a Poisson count, from n = 0 to the first that no draw can fall below.
std::vector<double> poisson_tails(double mean) {
  std::vector<double> tails;
  double chance = std::exp(-mean);
  for (double n = 1; n <= mean + 1 || chance > 1e-30; ++n) tails.push_back(chance *= mean / n);
  // Summed from the far end, so that small tails keep their digits.
  for (std::size_t n = tails.size() - 1; n-- > 0;) tails[n] += tails[n + 1];
  while (tails.size() > 1 && tails[tails.size() - 2] < kSmallestUniform) tails.pop_back();
  return tails;
}

// The count whose tail holds `uniform`, by binary search.
Value poisson_count(AssetGroup& group, const std::function<double(const Asset&)>& intensity_of, Value uniform) {
  const std::span<const double> times = group.times();
  double largest_mean = 0;
  for (std::size_t step = 1; step < times.size(); ++step) {
    for (const Asset* asset : group.assets()) {
      largest_mean = std::max(largest_mean, intensity_of(*asset) * (times[step] - times[step - 1]));
    }
  }
  const std::size_t size = std::bit_ceil(std::max<std::size_t>(poisson_tails(largest_mean).size(), 4));
  const std::size_t row_size = size * group.assets().size();
  if (row_size * (times.size() - 1) > kMostJumpTableSize) {
    throw InputError(group.assets().front()->underlying.place,
                     fmt::format("the jump tables of {} assets on {} steps would pass the limit of {} numbers; use "
                                 "fewer steps or assets",
                                 group.width(), times.size() - 1, kMostJumpTableSize));
  }

  std::vector<double> entries;
  for (std::size_t step = 1; step < times.size(); ++step) {
    for (const Asset* asset : group.assets()) {
      std::vector<double> tails = poisson_tails(intensity_of(*asset) * (times[step] - times[step - 1]));
      tails.resize(size);
      entries.insert(entries.end(), tails.begin(), tails.end());
    }
  }
  const Value table = group.builder().column(std::move(entries), static_cast<int>(row_size));
  std::vector<double> starts;
  for (std::size_t start = 0; start < row_size; start += size) starts.push_back(static_cast<double>(start));
  const Value start = group.builder().parameter(std::move(starts));

  Value count = 0;
  for (std::size_t half = size / 2; half > 0; half /= 2) {
    const auto stride = static_cast<double>(half);
    count += select(seam(uniform < lookup(table, count + (start + (stride - 1)))), stride, 0);
  }
  return count;
}

template <class Diffusion>
class WithJumps final : public Diffusion {
 public:
  explicit WithJumps(Fields& fields)
      : Diffusion(fields),
        intensity_(fields.number("jump_intensity", {0, 1e5})),
        mean_(fields.number("jump_mean", {-100, 5})),
        vol_(fields.number("jump_vol", {0, 5})) {}

  std::string family() const override { return Diffusion::family() + " with jumps"; }

  std::vector<ModelInput> inputs() const override {
    std::vector<ModelInput> all = Diffusion::inputs();
    all.insert(all.end(), {ModelInput::of("jump_intensity", intensity_, 0),
                           ModelInput::of("jump_mean", mean_, -HUGE_VAL), ModelInput::of("jump_vol", vol_, 0)});
    return all;
  }

  double jump_intensity() const override { return mean_ == 0 && vol_ == 0 ? 0 : intensity_; }

  StepNeeds needs() const override {
    StepNeeds needs = Diffusion::needs();
    if (intensity_ == 0) return needs;
    // A step's jumps come as one, at its end. Only continuous monitoring can tell, by about intensity * step.
    needs.exact_between_dates = false;
    const double jumps_vol = std::sqrt(intensity_ * (mean_ * mean_ + vol_ * vol_));
    needs.monitored_steps_per_year =
        std::max({needs.monitored_steps_per_year, std::min(2500 * jumps_vol, 2048.0), 32 * intensity_});
    needs.fewest_steps = std::max(needs.fewest_steps, 32);
    needs.longest_step = std::min(needs.longest_step, kMostJumpsPerStep / intensity_);
    return needs;
  }

  Step advance(AssetGroup& group, std::span<const Value> state) const override {
    const auto intensity_of = [](const Asset& asset) { return AssetGroup::model_of<WithJumps>(asset).intensity_; };
    const Value expected_count = group.parameter(intensity_of) * group.dt();
    const Value mean = group.parameter(&WithJumps::mean_);
    const Value vol = group.parameter(&WithJumps::vol_);

    // The drift that makes up for the jumps goes in with the carry, so the path still gets one increment.
    AssetGroup compensated = group.with_drift(-expected_count * expm1(mean + 0.5 * vol * vol));
    Step step = Diffusion::advance(compensated, state);

    const Value uniform = group.uniform();
    const Value count = poisson_count(group, intensity_of, uniform);
    const Value jumps = seam(uniform < -expm1(-expected_count));
    step.jump = guard(jumps, count * mean + sqrt(count) * (vol * group.normal()), 0);
    step.log_likelihood = guard(jumps, count * log(expected_count), 0) - expected_count;
    return step;
  }

 private:
  std::shared_ptr<Model> copy() const override { return std::make_shared<WithJumps>(*this); }
  void shift_input(std::size_t input, double shift) override {
    const std::size_t first = Diffusion::inputs().size();
    if (input < first) return Diffusion::shift_input(input, shift);
    *std::array{&intensity_, &mean_, &vol_}.at(input - first) += shift;
  }

  double intensity_;
  double mean_;  // of the log of one jump
  double vol_;
};

}  // namespace

std::shared_ptr<const Model> read_merton(Fields& fields, const Underlying& /*underlying*/, const Curve& /*rate*/) {
  return std::make_shared<WithJumps<BlackScholes>>(fields);
}

std::shared_ptr<const Model> read_bates(Fields& fields, const Underlying& /*underlying*/, const Curve& /*rate*/) {
  return std::make_shared<WithJumps<Heston>>(fields);
}

}  // namespace pathfold
