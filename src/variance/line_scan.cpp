#include "variance/line_scan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "variance/shifts.hpp"
#include "variance/sobol_table.hpp"

namespace pathfold {
namespace {

// A double holds the normal density up to a little beyond this many standard deviations.
constexpr double kScanReach = 36;
constexpr u64 kScanPoints = 512;
constexpr double kScanSpacing = 2 * kScanReach / kScanPoints;
// A scanned shift costs so little that it is worth having long before plain paths fail.
constexpr double kRareOnALine = 50;
constexpr double kLeastSideShare = 0.01;
// The points are too few to say how well the shift does, but its kind of mixture does no worse than this.
constexpr double kRarityUnderScannedShift = 20;

// The outputs are the price and the draw, which has one point in each of so many equal cells.
PilotSample scan(const Subject& subject, u64 seed) {
  Rewriter rewriter(subject.program);
  rewriter.drop_outputs();
  const Value draw = kScanReach * rewriter.builder().sobol(rewriter.builder().parameter(0.0), 1);
  const Rewriter::Copy copy = rewriter.copy([&](const Node& /*node*/, Value /*drawn*/) { return draw; });
  rewriter.builder().output(prices_in(rewriter, copy, subject)[0]);
  rewriter.builder().output(draw);
  Program program = std::move(rewriter).finish();
  program.sobol_table = sobol_table(1);
  return {lower(program), seed, {0, kScanPoints}, 1};
}

// The mean distance of the price from a level, and where on each side of the line it comes from.
struct LineMasses {
  std::array<long double, 2> masses{};
  std::array<long double, 2> moments{};
  long double squares = 0;

  LineMasses(const PilotSample& line, double level) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const long double distance = std::abs(line[0][i] - level);
      if (distance == 0 || !std::isfinite(distance)) continue;
      const double draw = line[1][i];
      const long double mass = distance * (kScanSpacing * std::exp(-draw * draw / 2) / std::sqrt(2 * std::numbers::pi));
      const auto side = static_cast<std::size_t>(draw > 0);
      masses[side] += mass;
      moments[side] += mass * draw;
      squares += mass * distance;
    }
  }

  long double total() const { return masses[0] + masses[1]; }
  double rarity() const { return total() > 0 ? static_cast<double>(std::min(squares / total() / total(), 1e300L)) : 0; }
};

}  // namespace

bool has_one_normal_draw(const Program& program) {
  return program.steps == 1 && program.factors == 1 && std::ranges::count(program.nodes, Op::normal, &Node::op) == 1;
}

Tuning scan_for_shift(const Subject& subject, Shifting shifting, u64 seed) {
  const PilotSample line = scan(subject, seed);
  const double central =
      line[0][std::ranges::min_element(line[1], {}, [](double z) { return std::abs(z); }) - line[1].begin()];
  const double rarity = LineMasses(line, central).rarity();
  const bool is_rare = rarity > kRareOnALine;
  if (rarity == 0 || shifting == Shifting::never || (!is_rare && shifting != Shifting::always))
    return {.paths_needed = {kCarryingPathsNeeded * rarity}};

  const double level = is_rare ? central : 0;
  const LineMasses found(line, level);
  Tuning tuning{.shifted_trades = {0},
                .shifted_levels = {level},
                .shifted_sizes = {static_cast<double>(found.total())},
                .shift_knots = {0, 1},
                .shift_shares = {kPlainShare},
                .shift_drifts = {0},
                .paths_needed = {kCarryingPathsNeeded * std::min(rarity, kRarityUnderScannedShift)}};
  for (std::size_t side = 0; side < 2; ++side) {
    const auto share = static_cast<double>(found.masses[side] / found.total());
    tuning.shift_shares.push_back((1 - kPlainShare) * std::clamp(share, kLeastSideShare, 1 - kLeastSideShare));
    tuning.shift_drifts.push_back(found.masses[side] > 0 ? static_cast<double>(found.moments[side] / found.masses[side])
                                                         : 0);
  }
  return tuning;
}

}  // namespace pathfold
