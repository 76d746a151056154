#include "variance/subject.hpp"

#include <algorithm>

#include "cpu/cpu_backend.hpp"

namespace pathfold {

std::vector<Value> prices_in(const Rewriter& rewriter, const Rewriter::Copy& copy, const Subject& subject) {
  std::vector<Value> prices;
  for (const SubjectTrade& trade : subject.trades) {
    prices.push_back(copy[std::ranges::find(rewriter.tallies(), trade.price, &Rewriter::Tally::output)->value]);
  }
  return prices;
}

void keep_outputs(Rewriter& rewriter, const Rewriter::Copy& copy, const Subject& subject, std::span<const Value> prices,
                  const std::function<Value(const Rewriter::Tally&)>& other) {
  std::map<int, Value> values;  // by output
  for (std::size_t i = 0; i < prices.size(); ++i) values[subject.trades[i].price] = prices[i];
  for (const auto& [output, trades] : subject.totals) {
    for (const int i : trades) values[output] += rewriter.builder().parameter(subject.trades[i].quantity) * prices[i];
  }
  for (const Rewriter::Tally& tally : rewriter.tallies()) {
    rewriter.keep(tally, copy, values.contains(tally.output) ? values[tally.output] : other(tally));
  }
}

PilotSample::PilotSample(const Kernel& kernel, u64 seed, PathRange paths, int threads)
    : size_(paths.size()),
      values_(make_cpu_backend(threads)->load(kernel, Precision::double_)->sample({seed, Purpose::pilot}, paths)) {}

}  // namespace pathfold
