#include "variance/sampling.hpp"

#include <algorithm>
#include <cmath>

#include "program/rewriter.hpp"
#include "variance/sobol_draws.hpp"

namespace pathfold {
namespace {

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
    const u64 unit = sampling_.unit();
    std::vector<PathRange> parts;
    for (const PathRange& range : ranges) {
      require(range.first % unit == 0 && range.end % unit == 0, "a range splits a pair or a set of scrambles");
      for (int scramble = 0; scramble < sampling_.scrambles; ++scramble) {
        const u64 first = first_of_scramble(scramble);
        parts.push_back({first + range.first / unit, first + range.end / unit});
      }
    }
    const std::vector<Sums> of_parts =
        of_samples_->sum(stream, parts, chunk_paths / unit, centring.first(centring.size() / sampling_.scrambles));
    std::vector<Sums> sums(ranges.size(), Sums(centring.size()));
    for (std::size_t i = 0; i < of_parts.size(); ++i) {
      const std::span<const i64> words = of_parts[i].words();
      std::ranges::copy(words, sums[i / sampling_.scrambles].words().data() + i % sampling_.scrambles * words.size());
    }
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

}  // namespace

Program with_sampling(Program program, Sampling sampling, std::span<const double> times, Precision precision) {
  if (sampling.is_antithetic()) program = with_antithetic_pairs(program, precision);
  if (sampling.is_sobol()) program = with_sobol_draws(program, times, precision);
  return program;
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
  for (int scramble = 0; scramble < sampling.scrambles; ++scramble) {
    const long double distance = sums.total(of_scramble(sums, output, scramble, sampling), 1) - mean;
    squares += distance * distance;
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
  return result;
}

}  // namespace pathfold
