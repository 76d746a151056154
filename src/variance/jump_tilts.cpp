#include "variance/jump_tilts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "variance/draw_kinds.hpp"

namespace pathfold {

std::vector<double> candidate_tilts(const Subject& subject, std::span<const int> ends) {
  constexpr double kCommonJumps = 3;
  constexpr double kLeastChance = 1e-12;
  constexpr double kMostTiltedChance = 0.9;
  constexpr int kFarthestSize = 6;
  constexpr std::size_t kMostHorizons = 6;
  const std::size_t horizons = std::min(ends.size(), kMostHorizons);
  std::vector<double> tilts;
  for (std::size_t i = 0; i < horizons; ++i) {
    const int end = ends[i * (ends.size() - 1) / std::max<std::size_t>(horizons - 1, 1)];
    const double expected = subject.jump_intensity * subject.times[end];
    if (expected == 0 || expected > kCommonJumps) continue;
    const double trials = end * subject.jumping_assets;
    const double chance = std::max(-std::expm1(-expected / trials), kLeastChance);
    // On a grid of few steps, several jumps must share a step.
    for (const auto& [more, depth, spacing] : {std::tuple{1.0, 0.0, 2}, {3.0, 1.0, 2}, {8.0, 4.0, 3}}) {
      const double power = 1 - depth * std::log(chance) / trials;
      const double tilted = std::min(chance + more / trials, kMostTiltedChance);
      const double odds = std::max(tilted / (1 - tilted) * (1 - chance) / chance, 1.0);
      for (int drift = -kFarthestSize; drift <= kFarthestSize; drift += spacing)
        tilts.insert(tilts.end(), {subject.times[end], odds, power, static_cast<double>(drift)});
    }
  }
  if (!tilts.empty()) tilts.insert(tilts.begin(), {0, 1, 1, 0});
  return tilts;
}

Value draw_component(Builder& builder, std::span<const double> shares) {
  std::vector<double> ends(shares.size());
  std::partial_sum(shares.begin(), shares.end(), ends.begin());
  ends.back() = 2;
  const Builder::State chosen = builder.carry(0);
  const Value drawn = reduce(Op::add, builder.parameter(std::move(ends)) < builder.uniform());
  const Value component = guard(builder.on_steps(std::array{0}), drawn, builder.current(chosen));
  builder.advance(chosen, component);
  return component;
}

TiltedJumps::TiltedJumps(Rewriter& rewriter, const Subject& subject, std::span<const double> shares,
                         std::span<const double> tilts)
    : builder_(rewriter.builder()), deciders_(event_sizes(subject.program)) {
  require(tilts.size() == kTiltFields * shares.size(), "the tilts are of another mixture");
  Builder& builder = builder_;
  const Rewriter::Copy plain_values = rewriter.copy();
  const std::vector<Node>& nodes = subject.program.nodes;
  for (const Node& node : nodes) {
    if (!is_drawn_event(subject.program, node)) continue;
    const Node& test = nodes[node.args[0]];
    if (nodes[test.args[1]].varies != Varies::by_path)
      chances_.try_emplace(nodes[test.args[0]].detail, plain_values[test.args[1]]);
  }

  const auto numbers = [&](std::size_t field) {
    std::vector<double> values;
    for (std::size_t at = field; at < tilts.size(); at += kTiltFields) values.push_back(tilts[at]);
    return builder.parameter(std::move(values));
  };
  std::vector<double> middles;
  for (int step = 0; step < builder.steps(); ++step)
    middles.push_back(std::midpoint(subject.times[step], subject.times[step + 1]));
  const Value now = builder.column(std::move(middles));
  const Value until = numbers(0);
  const Value component = draw_component(builder, shares);
  const auto field = [&](std::size_t index, double plain) {
    const Value all = numbers(index);
    return Field{select(now < until, all, plain),
                 select(now < lookup(until, component), lookup(all, component), plain)};
  };
  odds_ = field(1, 1);
  power_ = field(2, 1);
  drift_ = field(3, 0);
  terms_ = builder.carry(log(builder.parameter(std::vector(shares.begin(), shares.end()))));
  so_far_ = builder.current(terms_);
}

Value TiltedJumps::redraw(const Node& node, Value drawn) {
  if (node.op == Op::uniform) return chances_.contains(node.detail) ? tilt_decider(node.detail, drawn) : drawn;
  const auto decider = deciders_.find(node.detail);
  if (decider == deciders_.end() || !has_jumped_.contains(decider->second)) return drawn;
  return tilt_size(has_jumped_.at(decider->second), drawn);
}

void TiltedJumps::finish() { builder_.advance(terms_, so_far_); }

// The draws below the tilted chance are mapped to those below the true one, and the others to the others.
Value TiltedJumps::tilt_decider(int factor, Value drawn) {
  // The weights are part of the sampling, which no Greek may move.
  const Value chance = builder_.stretch(detach(chances_.at(factor)), drawn.width());
  const Value scale = 1 + (odds_.own - 1) * chance;
  const Value tilted = odds_.own * chance / scale;
  const Value has_jumped = has_jumped_[factor] = seam(drawn < tilted);
  const Value depth = guard(has_jumped, power_.own * log(tilted / drawn), 0);
  for (int i = 0; i < drawn.width(); ++i) so_far_ -= log1p((odds_.all - 1) * element(chance, i));
  so_far_ += reduce(Op::add, has_jumped) * log(odds_.all / power_.all) + reduce(Op::add, depth) * (1 - 1 / power_.all);
  return guard(has_jumped, chance * exp(-depth), min(chance + (drawn - tilted) * scale, 1 - 0x1p-24));
}

Value TiltedJumps::tilt_size(Value has_jumped, Value drawn) {
  const Value size = drawn + has_jumped * drift_.own;
  so_far_ +=
      reduce(Op::add, has_jumped * size) * drift_.all - reduce(Op::add, has_jumped) * (0.5 * drift_.all * drift_.all);
  return size;
}

}  // namespace pathfold
