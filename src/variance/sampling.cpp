#include "variance/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "program/rewriter.hpp"

namespace pathfold {
namespace {

// Each scramble has sums of its own for each output.
constexpr int kMaxSobolOutputs = 1 << 14;

Program with_antithetic_pairs(const Program& program, Precision precision) {
  Rewriter rewriter(program);
  const Rewriter::Copy first = rewriter.copy();
  const Rewriter::Copy mirrored = rewriter.copy([&](const Node& node, Value drawn) {
    return node.op == Op::normal ? -drawn : kept_below_one(1 - drawn, precision);
  });
  for (const Rewriter::Tally& tally : rewriter.tallies()) {
    rewriter.keep(tally, first, 0.5 * (first[tally.value] + mirrored[tally.value]));
  }
  return std::move(rewriter).finish();
}

class RunPaths final : public Executable {
 public:
  RunPaths(std::unique_ptr<Executable> of_samples, Sampling sampling)
      : of_samples_(std::move(of_samples)), sampling_(sampling) {}

  std::vector<Sums> sum(Stream stream, std::span<const PathRange> ranges, u64 chunk_paths,
                        std::span<const Centring> centring) override {
    const auto scrambles = static_cast<std::size_t>(sampling_.scrambles);
    std::vector<PathRange> parts;
    for (const PathRange& range : ranges) {
      for (int i = 0; i < sampling_.scrambles; ++i) parts.push_back(part_of_scramble(range, i, sampling_));
    }
    const std::vector<Sums> of_parts =
        of_samples_->sum(stream, parts, chunk_paths / sampling_.unit(), centring.first(centring.size() / scrambles));
    std::vector<Sums> sums;
    for (std::size_t i = 0; i < of_parts.size(); i += scrambles) sums.push_back(joined({&of_parts[i], scrambles}));
    return sums;
  }

  std::vector<double> sample(Stream stream, PathRange range) override { return of_samples_->sample(stream, range); }

 private:
  std::unique_ptr<Executable> of_samples_;
  Sampling sampling_;
};

std::size_t of_scramble(const Sums& sums, std::size_t output, int scramble, Sampling sampling) {
  return sums.outputs() / sampling.scrambles * scramble + output;
}

Sums over_all_scrambles(const Sums& sums, std::size_t output, Sampling sampling) {
  Sums total(1);
  for (int scramble = 0; scramble < sampling.scrambles; ++scramble) {
    const i64* words = &sums.words()[of_scramble(sums, output, scramble, sampling) * kOutputWords];
    for (i64& word : total.words()) word += *words++;
  }
  total.carry();
  return total;
}

// Wilson's interval for a chance. After one success or failure it would reject the chances nearest to that end too
// often.
std::pair<double, double> interval_of_chance(int successes, int trials) {
  constexpr double kSquaredQuantile = 3.8415;
  const double centre = (successes + kSquaredQuantile / 2) / (trials + kSquaredQuantile);
  const double spread = static_cast<double>(successes) * (trials - successes) / trials + kSquaredQuantile / 4;
  const double margin = std::sqrt(kSquaredQuantile * spread) / (trials + kSquaredQuantile);
  return {successes <= 1 ? 0 : centre - margin, successes >= trials - 1 ? 1 : centre + margin};
}

// Each scramble may count one of only two numbers of paths past a digital's strike. Their mean is then binomial, and
// far from normal. `counts` are less their mean, and so is the interval. Empty if they are not of that kind.
std::optional<std::pair<double, double>> binomial_interval(std::span<const double> counts) {
  constexpr double kTolerance = 0.02;
  const double lowest = std::ranges::min(counts);
  int higher = 0;
  for (const double count : counts) {
    const bool is_higher = count - lowest > 0.5;
    if (!(std::abs(count - lowest - static_cast<double>(is_higher)) < kTolerance)) return std::nullopt;
    higher += static_cast<int>(is_higher);
  }
  const auto [low, high] = interval_of_chance(higher, static_cast<int>(counts.size()));
  // If all are alike, the other number may lie on either side.
  return std::pair(lowest + (higher == 0 ? -high : low), lowest + high);
}

}  // namespace

Program with_sampling(Program program, Sampling sampling, std::span<const double> times, Precision precision,
                      bool needs_table, BridgeFill fill) {
  if (sampling.is_antithetic()) program = with_antithetic_pairs(program, precision);
  if (sampling.is_sobol()) program = with_sobol_draws(program, times, precision, needs_table, fill);
  return program;
}

void limit_outputs(int outputs, Sampling sampling, const Place& place) {
  if (!sampling.is_sobol() || outputs <= kMaxSobolOutputs) return;
  throw InputError(
      place, fmt::format(R"(the job has {} prices, outputs and cash flows; expected at most {} with "sobol")", outputs,
                         kMaxSobolOutputs));
}

PathRange part_of_scramble(PathRange range, int scramble, Sampling sampling) {
  const u64 unit = sampling.unit();
  require(range.first % unit == 0 && range.end % unit == 0, "a range splits a pair or a set of scrambles");
  return {first_of_scramble(scramble) + range.first / unit, first_of_scramble(scramble) + range.end / unit};
}

std::vector<Centring> for_each_scramble(std::vector<Centring> centring, Sampling sampling) {
  const std::size_t outputs = centring.size();
  centring.resize(outputs * sampling.scrambles);
  for (std::size_t i = outputs; i < centring.size(); ++i) centring[i] = centring[i - outputs];
  return centring;
}

Sums joined(std::span<const Sums> of_scrambles) {
  Sums sums(of_scrambles.size() * of_scrambles[0].outputs());
  auto next = sums.words().begin();
  for (const Sums& part : of_scrambles) next = std::ranges::copy(part.words(), next).out;
  return sums;
}

std::unique_ptr<Executable> in_run_paths(std::unique_ptr<Executable> of_samples, Sampling sampling) {
  if (sampling.unit() == 1) return of_samples;
  return std::make_unique<RunPaths>(std::move(of_samples), sampling);
}

bool is_summable(const Sums& sums, std::size_t output, Sampling sampling) {
  return sampling.is_sobol() ? is_summable(over_all_scrambles(sums, output, sampling), 0) : is_summable(sums, output);
}

Estimate estimate(const Sums& sums, std::size_t output, const Centring& centring, u64 paths, Sampling sampling) {
  const u64 samples = paths / sampling.paths_per_sample;
  if (!sampling.is_sobol()) return estimate(sums, output, centring, samples);
  const Sums total = over_all_scrambles(sums, output, sampling);
  Estimate result = estimate(total, 0, centring, samples);
  if (result.std_dev == 0) return result;

  const long double mean = total.total(0, 1) / sampling.scrambles;
  long double squares = 0;
  std::vector<double> distances;
  for (int scramble = 0; scramble < sampling.scrambles; ++scramble) {
    const long double distance = sums.total(of_scramble(sums, output, scramble, sampling), 1) - mean;
    squares += distance * distance;
    distances.push_back(static_cast<double>(distance / centring.scale));
  }
  const auto count = static_cast<double>(samples);
  result.std_error =
      static_cast<double>(std::sqrt(squares * sampling.scrambles / (sampling.scrambles - 1)) / centring.scale) / count;
  // Every scramble may count the same number of paths past a digital's strike. The error is then not zero but about
  // that of one path, and for two values this is the gap between them.
  const double one_path = result.std_dev * std::sqrt(4 + result.skewness * result.skewness) / count;
  const bool has_two_values = result.excess_kurtosis + 2 < 1.01 * result.skewness * result.skewness + 0.01;
  if (has_two_values) result.std_error = std::max(result.std_error, one_path);
  const double margin = student_quantile_975(sampling.scrambles - 1) * result.std_error;
  result.low = result.mean - margin;
  result.high = result.mean + margin;
  if (!has_two_values) return result;

  // The sample's variance is a little above the population's.
  const double gap = one_path * std::sqrt(count * (count - 1));
  for (double& distance : distances) distance /= gap;
  if (const auto interval = binomial_interval(distances)) {
    result.low = result.mean + interval->first * gap * sampling.scrambles / count;
    result.high = result.mean + interval->second * gap * sampling.scrambles / count;
  }
  return result;
}

}  // namespace pathfold
