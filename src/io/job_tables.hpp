// The readers of a job's tables. Each takes the top table, and its result is used only if no problem was recorded.
#pragma once

#include <span>
#include <vector>

#include "engine/job.hpp"
#include "input/document.hpp"

namespace pathfold {

Simulation read_simulation(Fields& top);

// Sets the document's clock, so it comes before any time is read.
Clock read_clock(Fields& market, Document& document);
// After the trades: only the assets that one of them observes together need a correlation.
Correlation read_correlation(Fields& market, std::span<const Asset> assets, std::span<const Trade> trades);

// An asset whose table has a problem has no model.
std::vector<Asset> read_job_assets(Fields& top, const Curve& rate, bool is_rate_good);
// A trade whose table has a problem has an empty contract.
std::vector<Trade> read_trades(Fields& top, std::span<const Asset> assets);

// The entry of `kinds` that the key names, or null.
template <class Kind>
const Kind* read_kind(Fields& fields, std::string_view key, const std::vector<Kind>& kinds) {
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds) names.push_back(kind.name);
  const Kind& kind = kinds[fields.choice_index(key, names)];
  return fields.is_good(key) ? &kind : nullptr;
}

}  // namespace pathfold
