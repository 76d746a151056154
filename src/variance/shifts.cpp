#include "variance/shifts.hpp"

#include <cmath>
#include <numeric>

#include "variance/segments.hpp"

namespace pathfold {

ShiftedCopy::ShiftedCopy(Rewriter& rewriter, const Subject& subject, std::span<const int> knots,
                         std::span<const double> shares, std::span<const double> drifts)
    : builder_(rewriter.builder()),
      times_(subject.times),
      knots_(knots),
      shares_(shares),
      drifts_(drifts),
      increment_count_(drifts.size() / shares.size()) {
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
  const Value table = builder_.parameter(std::vector(drifts.begin(), drifts.end()));
  const Value row = draw_component() * builder_.parameter(static_cast<double>(increment_count_)) +
                    builder_.column(std::move(first_drifts));

  values_ = rewriter.copy([&](const Node& node, Value drawn) {
    if (node.op != Op::normal) return drawn;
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
    return shifted;
  });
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
  return 1 / reduce(Op::add, exp(along + offset));
}

Value ShiftedCopy::draw_component() {
  std::vector<double> ends(shares_.size());
  std::partial_sum(shares_.begin(), shares_.end(), ends.begin());
  ends.back() = 2;
  const Builder::State chosen = builder_.carry(0);
  const Value drawn = reduce(Op::add, builder_.parameter(std::move(ends)) < builder_.uniform());
  const Value component = guard(builder_.on_steps(std::array{0}), drawn, builder_.current(chosen));
  builder_.advance(chosen, component);
  return component;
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
  ShiftedCopy shifted(rewriter, subject, tuning.shift_knots, tuning.shift_shares, tuning.shift_drifts);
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
