// The [distribution] table.
#include "io/job_studies.hpp"

namespace pathfold {
namespace {

constexpr u64 kDefaultShownBins = 50;

// true, false or a list of names
Selection read_selection(Fields& table, std::string_view key) {
  if (table.is_list(key)) return {false, table.texts(key), table.place(key)};
  if (table.is_text(key)) return {false, {table.text(key)}, table.place(key)};
  return {table.flag(key, false), {}, table.place(key)};
}

}  // namespace

std::shared_ptr<const DistributionRequest> read_distribution(Fields& top, std::size_t assets,
                                                             std::span<const int> correlated) {
  if (!top.has("distribution")) return nullptr;
  Fields table = top.table("distribution");
  DistributionRequest request{.place = top.place("distribution"), .has_portfolio = table.flag("portfolio", true)};
  if (table.has("paths")) request.paths = table.whole("paths", 1, kMaxPaths);
  if (table.has("trades")) request.trades = read_selection(table, "trades");
  if (table.has("netting_sets")) request.netting_sets = read_selection(table, "netting_sets");
  request.levels = read_levels(table, "quantiles", {0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999});
  request.bins = static_cast<int>(table.whole("bins", 2, kMaxShownBins, kDefaultShownBins));
  request.is_correlation_given.resize(assets);
  for (const int asset : correlated) request.is_correlation_given[asset] = true;
  if (table.has("correlation")) request.correlation = table.number("correlation", kCorrelationRange);
  if (request.correlation && !top.has("book") && correlated.size() == assets)
    table.problem("correlation", "is for pairs of assets that [market] gives none, and there is no such pair");
  table.refuse_unknown_keys();
  return std::make_shared<DistributionRequest>(std::move(request));
}

}  // namespace pathfold
