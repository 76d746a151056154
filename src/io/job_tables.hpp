// The readers of a job's tables. Each takes the top table, and its result is used only if no problem was recorded.
#pragma once

#include <span>
#include <vector>

#include "engine/job.hpp"
#include "input/document.hpp"
#include "models/registry.hpp"
#include "products/registry.hpp"

namespace pathfold {

// Room for a correlation matrix of kMaxAssets with every digit.
constexpr std::size_t kMaxJobFileBytes = std::size_t{32} << 20;

// Which of the [[trade]] tables and the rows of the book have method = "binomial".
enum class BinomialTables { none, some, all };
BinomialTables find_binomial_tables(Fields& top, std::size_t binomial_rows, std::size_t simulated_rows);
Simulation read_simulation(Fields& top, BinomialTables binomial);
// Also rounds `paths` up to whole antithetic pairs and whole sets of scrambles.
void read_variance(Fields& fields, Simulation& simulation);
// These two take the [simulation] table.
void read_greeks(Fields& fields, Simulation& simulation);
void refuse_what_needs_paths(Fields& fields, const Simulation& simulation, BinomialTables binomial);

// Sets the document's clock, so it comes before any time is read.
Clock read_clock(Fields& market, Document& document);
struct GivenCorrelation {
  Correlation matrix;
  std::vector<int> members;  // the assets whose correlations were given
};
// After the trades: only the assets that one of them observes together need a correlation.
GivenCorrelation read_correlation(Fields& market, std::span<const Asset> assets, std::span<const Trade> trades);

// An asset whose table has a problem has no model.
std::vector<Asset> read_job_assets(Fields& top, const Curve& rate, bool is_rate_good);
// A trade whose table has a problem has an empty contract.
std::vector<Trade> read_trades(Fields& top, std::span<const Asset> assets);

// One trade, from a [[trade]] table or a book's row. The caller refuses the unknown keys; the type is empty if bad.
Trade read_trade(Fields& fields, std::span<const AssetName> assets);
std::vector<AssetName> names_for_trades(std::span<const Asset> assets);

const std::vector<ModelKind>& model_kinds();
const std::vector<ProductKind>& product_kinds();

// The entry of `kinds` that the key names, or null.
template <class Kind>
const Kind* read_kind(Fields& fields, std::string_view key, const std::vector<Kind>& kinds) {
  std::vector<std::string_view> names;
  names.reserve(kinds.size());
  for (const Kind& kind : kinds) names.push_back(kind.name);
  const Kind& kind = kinds[fields.choice_index(key, names)];
  return fields.is_good(key) ? &kind : nullptr;
}

}  // namespace pathfold
