// The [asset.NAME] tables.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "input/text.hpp"
#include "io/job_tables.hpp"
#include "models/registry.hpp"
#include "script/custom_model.hpp"

namespace pathfold {
namespace {

std::vector<Dividend> read_dividends(Fields table) {
  const std::vector<double> times = table.times_either_way("times");
  const bool has_fractions = table.has("proportional");
  const std::vector<double> none(times.size(), 0.0);
  const std::vector<double> amounts =
      table.has("amounts") || !has_fractions ? table.numbers_per_time("amounts", kNotNegative, times.size()) : none;
  const std::vector<double> fractions =
      has_fractions ? table.numbers_per_time("proportional", {0, 1}, times.size()) : none;
  if (std::ranges::count(fractions, 1.0) > 0)
    table.problem("proportional", "expected fractions below 1; write 1% as 0.01");
  table.refuse_unknown_keys();
  if (!table.is_good()) return {};

  std::vector<Dividend> dividends;
  for (std::size_t i = 0; i < times.size(); ++i) {
    // Today's spot has already dropped by those of today and before.
    if (times[i] > 0 && (amounts[i] > 0 || fractions[i] > 0)) dividends.push_back({times[i], amounts[i], fractions[i]});
  }
  std::ranges::sort(dividends, {}, &Dividend::time);
  return dividends;
}

std::vector<Fixing> read_history(Fields table, Range range) {
  const std::vector<double> times = table.times_either_way("times");
  const std::vector<double> values = table.numbers_per_time("values", range, times.size());
  if (!times.empty() && std::ranges::max(times) > 0) {
    table.problem("times", fmt::format("{} is after today; expected past fixings only, at dates or negative times",
                                       table.clock().describe(std::ranges::max(times))));
  }
  table.refuse_unknown_keys();
  if (!table.is_good()) return {};

  std::vector<Fixing> history;
  for (std::size_t i = 0; i < times.size(); ++i) history.push_back({times[i], values[i]});
  std::ranges::sort(history, {}, &Fixing::time);
  return history;
}

void read_asset_table(Fields fields, const Curve& rate, Asset& asset) {
  Underlying& underlying = asset.underlying;
  const ModelKind* kind = read_kind(fields, "model", model_kinds());
  // A custom model may describe a rate or a spread, which can be negative.
  const Range spots = kind == nullptr || kind->name == "custom" ? kAnyNumber : kPositive;
  underlying.spot = fields.number("spot", spots);
  if (fields.has("dividend_yield")) underlying.dividend_yield = fields.rate_curve("dividend_yield");
  if (fields.has("dividends")) underlying.dividends = read_dividends(fields.table("dividends"));
  if (fields.has("history")) underlying.history = read_history(fields.table("history"), spots);
  if (kind == nullptr) return fields.refuse_misspelt_keys();
  std::shared_ptr<const Model> model = kind->read(fields, underlying, rate);
  fields.refuse_unknown_keys();
  if (fields.is_good()) asset.model = std::move(model);
}

}  // namespace

const std::vector<ModelKind>& model_kinds() {
  static const std::vector<ModelKind> kinds = [] {
    std::vector<ModelKind> all(built_in_models().begin(), built_in_models().end());
    all.push_back({"custom", read_custom_model});
    return all;
  }();
  return kinds;
}

std::vector<Asset> read_job_assets(Fields& top, const Curve& rate, bool is_rate_good) {
  if (!top.has("asset")) top.missing("asset", "at least one [asset.NAME] table");
  if (top.is_list("asset")) {
    top.problem("asset", "expected a table for each asset, under [asset.NAME], found a list");
    return {};
  }
  Fields all = top.table("asset");
  const std::vector<std::string> names = all.keys();
  if (all.is_text("model")) {
    top.problem("asset", "has no name; expected its keys under [asset.NAME], such as [asset.SPX]");
    return {};
  }
  if (top.is_good("asset") && (names.empty() || std::ssize(names) > kMaxAssets)) {
    top.problem("asset", fmt::format("expected 1 to {} [asset.NAME] tables, found {}", kMaxAssets, names.size()));
    return {};
  }

  std::vector<Asset> assets;
  for (const std::string& name : names) {
    if (!is_label(name)) all.problem(name, fmt::format("expected a name of {}", kLabelRule));
    assets.push_back({.underlying = {.name = name, .place = all.place(name)}});
    if (!is_rate_good) all.table(name).distrust();
    read_asset_table(all.table(name), rate, assets.back());
  }
  return assets;
}

}  // namespace pathfold
