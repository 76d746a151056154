#include "variance/sobol_draws.hpp"

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "program/rewriter.hpp"
#include "variance/draw_kinds.hpp"
#include "variance/segments.hpp"
#include "variance/sobol_normal.hpp"
#include "variance/sobol_table.hpp"

namespace pathfold {
namespace {

constexpr int kNoDraw = -1;

// Each halving costs a thread several values per factor, and a thread has 512 KB at most.
int halvings_for(int factors) { return factors <= 16 ? 4 : factors <= 64 ? 2 : factors <= 256 ? 1 : 0; }

// One level of the bridge deals out the Brownian increment of each segment of the level above, part by part.
struct BridgeLevel {
  std::vector<int> opens;      // the steps that begin such a segment
  std::vector<int> draws;      // those that begin a part other than its last
  std::vector<double> share;   // by step: the part's mean over what is left of the segment's increment
  std::vector<double> spread;  // and its standard deviation
  std::vector<int> rank;       // by step: the place of its draw among all of a path's, most important first
};

BridgeLevel level_between(const std::vector<int>& coarse, const std::vector<int>& fine, std::span<const double> times,
                          int& ranks) {
  const std::size_t steps = times.size() - 1;
  BridgeLevel level{.opens = {coarse.begin(), coarse.end() - 1},
                    .share = std::vector(steps, 1.0),
                    .spread = std::vector(steps, 0.0),
                    .rank = std::vector(steps, kNoDraw)};
  for (std::size_t i = 0; i + 1 < fine.size(); ++i) {
    const int step = fine[i];
    const int end = *std::ranges::upper_bound(coarse, step);
    if (fine[i + 1] == end) continue;
    level.draws.push_back(step);
    level.share[step] = (times[fine[i + 1]] - times[step]) / (times[end] - times[step]);
    level.spread[step] = std::sqrt(level.share[step] * (times[end] - times[fine[i + 1]]));
    level.rank[step] = ranks++;
  }
  return level;
}

std::vector<int> halved(const std::vector<int>& points, std::span<const double> times) {
  std::vector<int> finer{0};
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i] - points[i - 1] > 1) finer.push_back(middle_point(times, points[i - 1], points[i]));
    finer.push_back(points[i]);
  }
  return finer;
}

// The whole increment is drawn first and then halved, depth first, as the steps reach each half. Within the smallest
// halves the bridge goes forward, step by step.
class SobolPass {
 public:
  SobolPass(const Program& program, std::span<const double> times, Precision precision, BridgeFill fill)
      : rewriter_(program),
        builder_(rewriter_.builder()),
        normals_(program),
        times_(times),
        precision_(precision),
        has_plain_fill_(fill != BridgeFill::sobol) {
    std::vector<int> points{0, program.steps};
    int ranks = 1;
    const int most = halvings_for(normals_.count);
    for (int depth = 0; depth < (fill == BridgeFill::wide && most > 1 ? most - 1 : most); ++depth) {
      if (std::ssize(points) > program.steps) break;
      const std::vector<int> coarse = std::exchange(points, halved(points, times));
      halvings_.push_back(level_between(coarse, points, times, ranks));
    }
    std::vector<int> every_point(times.size());
    std::iota(every_point.begin(), every_point.end(), 0);
    forward_ = level_between(points, every_point, times, ranks);
    next_dimension_ = static_cast<i64>(ranks) * normals_.count;
  }

  Program run(bool needs_table) && {
    const Rewriter::Copy copy = rewriter_.copy([this](const Node& node, Value drawn) {
      return node.op == Op::normal ? bridged(node, drawn) : has_plain_fill_ ? drawn : uniform(drawn);
    });
    for (const Rewriter::Tally& tally : rewriter_.tallies()) rewriter_.keep(tally, copy, copy[tally.value]);
    Program program = std::move(rewriter_).finish();
    if (needs_table) program.sobol_table = sobol_table(dimensions_);
    return program;
  }

 private:
  // Takes a Sobol draw from each step's first dimension on, or `drawn` where the dimensions have run out.
  Value draw(const std::vector<i64>& first_dimensions, Value drawn, const std::function<Value(Value)>& convert) {
    std::vector<double> firsts(first_dimensions.size());
    std::vector<int> within;
    std::vector<int> beyond;
    for (int step = 0; step < std::ssize(firsts); ++step) {
      const i64 first = first_dimensions[step];
      if (first == kNoDraw) continue;
      const bool fits = first + drawn.width() <= kSobolDimensions;
      (fits ? within : beyond).push_back(step);
      if (fits) firsts[step] = static_cast<double>(first);
    }
    if (within.empty()) return drawn;
    dimensions_ = std::max(dimensions_, static_cast<int>(std::ranges::max(firsts)) + drawn.width());
    const Value point = convert(builder_.sobol(builder_.column(std::move(firsts)), drawn.width()));
    if (beyond.empty()) return point;
    return guard(builder_.on_steps(within), point, guard(builder_.on_steps(beyond), drawn, 0));
  }

  Value uniform(Value drawn) {
    std::vector<i64> firsts(builder_.steps());
    for (i64& first : firsts) first = std::exchange(next_dimension_, next_dimension_ + drawn.width());
    return draw(firsts, drawn, [&](Value folded) { return kept_below_one(0.5 * folded + (folded < 0), precision_); });
  }

  Value normal(const std::vector<int>& ranks, const Node& node, Value drawn) {
    std::vector<i64> firsts;
    for (const i64 rank : ranks) {
      firsts.push_back(rank == kNoDraw ? kNoDraw : rank * normals_.count + normals_.offsets.at(node.detail));
    }
    return draw(firsts, drawn, [&](Value folded) { return normal_of_sobol(folded, precision_); });
  }

  Value bridged(const Node& node, Value drawn) {
    if (halvings_.empty()) {
      std::vector<int> ranks(builder_.steps());
      std::iota(ranks.begin(), ranks.end(), 0);
      return normal(ranks, node, drawn);
    }
    const auto part_of = [&](const BridgeLevel& level, Value rest) {
      const Value shock = has_plain_fill_ && &level == &forward_ ? drawn : normal(level.rank, node, drawn);
      return builder_.column(level.spread) * shock + builder_.column(level.share) * rest;
    };
    const Value zero = builder_.stretch(0, node.width);
    Value increment = guard(
        builder_.on_steps(std::array{0}),
        builder_.parameter(std::sqrt(times_.back())) * normal(std::vector(builder_.steps(), 0), node, drawn), zero);
    std::vector<std::pair<Builder::State, Value>> second_halves;
    for (const BridgeLevel& level : halvings_) {
      const Builder::State kept = builder_.carry(zero);
      const Value first_half = part_of(level, increment);
      const Value second_half = increment - first_half;
      const Value otherwise = select(builder_.on_steps(level.opens), increment, builder_.current(kept));
      const Value splits = builder_.on_steps(level.draws);
      second_halves.emplace_back(kept, guard(splits, second_half, builder_.current(kept)));
      increment = guard(splits, first_half, otherwise);
    }
    // One region holds all the halvings, so that most steps skip them with one test.
    const Value opens = builder_.on_steps(forward_.opens);
    for (const auto& [kept, value] : second_halves) builder_.advance(kept, guard(opens, value, builder_.current(kept)));
    if (!forward_.draws.empty()) {
      const Builder::State left = builder_.carry(zero);
      const Value rest = guard(opens, increment, builder_.current(left));
      increment = part_of(forward_, rest);
      builder_.advance(left, rest - increment);
    }
    std::vector<double> scales;
    for (std::size_t i = 1; i < times_.size(); ++i) scales.push_back(1 / std::sqrt(times_[i] - times_[i - 1]));
    return increment * builder_.column(std::move(scales));
  }

  Rewriter rewriter_;
  Builder& builder_;
  NormalFactors normals_;
  std::span<const double> times_;
  Precision precision_;
  bool has_plain_fill_;
  std::vector<BridgeLevel> halvings_;
  BridgeLevel forward_;
  i64 next_dimension_ = 0;  // for uniforms, which follow the normals
  int dimensions_ = 0;      // in use
};

}  // namespace

Program with_sobol_draws(const Program& program, std::span<const double> times, Precision precision, bool needs_table,
                         BridgeFill fill) {
  return program.steps == 0 ? program : SobolPass(program, times, precision, fill).run(needs_table);
}

}  // namespace pathfold
