#include "variance/shifts.hpp"

#include <cmath>
#include <numeric>

#include "variance/draw_kinds.hpp"

namespace pathfold {

ShiftedCopy::ShiftedCopy(Rewriter& rewriter, const Subject& subject, const Tuning& tuning)
    : builder_(rewriter.builder()),
      times_(subject.times),
      knots_(tuning.shift_knots),
      shares_(tuning.shift_shares),
      drifts_(tuning.shift_drifts),
      increment_count_(drifts_.size() / shares_.size()) {
  const std::span<const int> knots = knots_;
  const NormalFactors normals(subject.program);
  require(increment_count_ == (knots.size() - 1) * normals.count, "the drifts are of another program");
  // A step's normal counts in its segment's increment, and takes of its drift, by the root of its share of the time.
  std::vector<Value> weights;
  Value step_weight = 0;
  std::vector<double> first_drifts(builder_.steps());
  for (std::size_t segment = 0; segment + 1 < knots.size(); ++segment) {
    std::vector<double> by_step(builder_.steps());
    for (int step = knots[segment]; step < knots[segment + 1]; ++step) {
      by_step[step] =
          std::sqrt((times_[step + 1] - times_[step]) / (times_[knots[segment + 1]] - times_[knots[segment]]));
      first_drifts[step] = static_cast<double>(segment * normals.count);
    }
    step_weight += weights.emplace_back(builder_.column(std::move(by_step)));
  }
  const Value table = builder_.parameter(tuning.shift_drifts);
  const Value row = draw_component(builder_, shares_) * builder_.parameter(static_cast<double>(increment_count_)) +
                    builder_.column(std::move(first_drifts));

  if (!tuning.jump_shares.empty()) jumps_.emplace(rewriter, subject, tuning.jump_shares, tuning.jump_tilts);
  const auto tilted = [&](const Node& node, Value drawn) { return jumps_ ? jumps_->redraw(node, drawn) : drawn; };
  values_ = rewriter.copy([&](const Node& node, Value drawn) {
    if (node.op != Op::normal) return tilted(node, drawn);
    const int offset = normals.offsets.at(node.detail);
    std::vector<double> factors(node.width);
    std::iota(factors.begin(), factors.end(), offset);
    const Value shifted = lookup(table, row + builder_.parameter(std::move(factors))) * step_weight + drawn;
    for (std::size_t segment = 0; segment < weights.size(); ++segment) {
      const Builder::State sum = builder_.carry(builder_.stretch(0, node.width));
      parts_.push_back(
          {segment, segment * normals.count + offset, sum, weights[segment] * shifted + builder_.current(sum)});
      builder_.advance(sum, parts_.back().so_far);
    }
    return tilted(node, shifted);
  });
  if (jumps_) jumps_->finish();
}

std::vector<Value> ShiftedCopy::increments() {
  std::vector<Value> increments(increment_count_);
  for (const Part& part : parts_) {
    for (int i = 0; i < part.so_far.width(); ++i) increments[part.first + i] = element(builder_.last(part.sum), i);
  }
  return increments;
}

Value ShiftedCopy::weight(bool is_in_step) {
  std::vector<Value> elapsed(knots_.size() - 1, 1);
  for (std::size_t i = 0; i < elapsed.size() && is_in_step; ++i) elapsed[i] = builder_.column(elapsed_in(i));
  // These are arrays over the components, so that the code does not grow with them.
  std::vector<double> log_shares;
  for (const double share : shares_) log_shares.push_back(std::log(share));
  Value offset = builder_.parameter(std::move(log_shares));
  Value along = 0;
  for (const Part& part : parts_) {
    for (int i = 0; i < part.so_far.width(); ++i) {
      std::vector<double> drifts;
      for (std::size_t at = part.first + i; at < drifts_.size(); at += increment_count_) drifts.push_back(drifts_[at]);
      const Value drift = builder_.parameter(std::move(drifts));
      along += drift * element(is_in_step ? part.so_far : builder_.last(part.sum), i);
      offset -= 0.5 * elapsed[part.segment] * (drift * drift);
    }
  }
  const Value of_drifts = 1 / reduce(Op::add, exp(along + offset));
  return jumps_ ? of_drifts / reduce(Op::add, exp(jumps_->log_terms(is_in_step))) : of_drifts;
}

std::vector<Value> ShiftedCopy::jump_terms() {
  if (!jumps_) return {};
  const Value all = jumps_->log_terms(false);
  std::vector<Value> terms(all.width());
  for (int i = 0; i < all.width(); ++i) terms[i] = element(all, i);
  return terms;
}

// By step: the share of the segment that has passed at its end.
std::vector<double> ShiftedCopy::elapsed_in(std::size_t segment) const {
  const double from = times_[knots_[segment]];
  std::vector<double> shares;
  for (const double time : times_.subspan(1)) {
    shares.push_back(std::clamp((time - from) / (times_[knots_[segment + 1]] - from), 0.0, 1.0));
  }
  return shares;
}

Program with_shifts(const Subject& subject, const Tuning& tuning) {
  Rewriter rewriter(subject.program);
  const Rewriter::Copy plain = rewriter.copy();
  ShiftedCopy shifted(rewriter, subject, tuning);
  const Value weight = shifted.weight(false);
  const Value weight_so_far = shifted.weight(true);

  std::vector<Value> prices = prices_in(rewriter, plain, subject);
  const std::vector<Value> shifted_prices = prices_in(rewriter, shifted.values(), subject);
  std::vector<bool> is_shifted(subject.program.outputs);
  for (std::size_t i = 0; i < tuning.shifted_trades.size(); ++i) {
    const int trade = tuning.shifted_trades[i];
    const Value level = rewriter.builder().parameter(tuning.shifted_levels.at(i));
    prices.at(trade) = weight * (shifted_prices[trade] - level) + level;
    for (const int output : subject.trades[trade].flows) is_shifted[output] = true;
    for (const int output : subject.trades[trade].reports) is_shifted[output] = true;
  }
  keep_outputs(rewriter, plain, subject, prices, [&](const Rewriter::Tally& tally) {
    if (!is_shifted[tally.output] || subject.program.nodes[tally.value].varies != Varies::by_path)
      return plain[tally.value];
    return shifted.values()[tally.value] * (tally.is_in_step ? weight_so_far : weight);
  });
  return std::move(rewriter).finish();
}

}  // namespace pathfold
