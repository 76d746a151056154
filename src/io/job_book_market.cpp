#include "io/job_book_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "io/job_tables.hpp"
#include "lattice/terms.hpp"
#include "models/black_scholes.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostFittedModels = 256;

// Reads values that are not the row's own cells, and gives the row their problems.
template <class Read>
void read_aside(Fields& row, InputNode::Table values, const Read& read) {
  Document document(InputNode{std::move(values)});
  document.borrow_clock(row.clock());
  Fields fields = document.fields();
  read(fields);
  if (fields.is_good()) return;
  for (Problem& problem : document.problems()) row.problem(std::move(problem));
}

// A cell has one value for all the trade's assets, or a list with one for each. Null if it has neither.
const InputNode* value_for_asset(Fields& row, std::string_view key, std::size_t position, std::size_t count) {
  const InputNode* node = row.node(key);
  if (node == nullptr) return nullptr;
  const auto* list = node->as<InputNode::List>();
  if (list == nullptr && !(count > 1 && node->may_be_list)) return node;
  if (list != nullptr && list->size() == count) return &(*list)[position];
  if (position == 0) {
    row.problem(key,
                fmt::format("expected one number{}, found {}",
                            count > 1 ? fmt::format(", or {} with | between them", count) : "", in_quotes(node->cell)));
  }
  return nullptr;
}

}  // namespace

RowMarkets::RowMarkets(BookMarket market) : market_(std::move(market)), names_(names_for_trades(market_.assets)) {
  for (InputNode& table : market_.asset_tables) {
    InputNode::Table keys = std::move(*table.as<InputNode::Table>());
    const InputNode& model = std::ranges::find(keys, "model", &InputNode::Member::key)->node;
    ModelSource source{.kind = &*std::ranges::find(model_kinds(), as_key(*model.as<std::string>()), &ModelKind::name)};
    source.has_vol = std::ranges::count(keys, "vol", &InputNode::Member::key) > 0 && source.kind->name != "custom";
    for (InputNode::Member& member : keys) {
      if (member.key != "history" && member.key != "dividends") source.keys.push_back(std::move(member));
    }
    sources_.push_back(std::move(source));
  }
}

// True for a row on a Black-Scholes asset of its own. A slip in the name of one of the job's must not count as that.
bool RowMarkets::stands_alone(Fields& row) const {
  if (names_.empty()) return true;
  if (!row.has("spot") || !row.has("vol") || row.has("assets")) return false;
  if (!row.has("asset")) return names_.size() > 1;
  const std::string name = row.text("asset");
  if (std::ranges::count(names_, name, &AssetName::name) > 0) return false;
  std::vector<std::string_view> known;
  for (const AssetName& asset : names_) known.push_back(asset.name);
  return !nearest_name(name, known);
}

Curve RowMarkets::read_rate(Fields& row) const {
  if (!row.has("rate")) {
    if (market_.rate) return *market_.rate;
    row.missing("rate", "a number, as the job has no `rate` under [market]");
  }
  return row.rate_curve("rate");
}

Trade RowMarkets::read_alone(Fields& row) const {
  if (row.has("assets")) {
    row.problem("assets", "needs an [asset.NAME] table for each asset, and `correlation` under [market]");
    return {};
  }
  for (const std::string_view key : {"spot", "vol"}) {
    if (!row.has(key)) row.missing(key, "a number, as the job has no [asset.NAME] table");
  }
  const AssetName name{row.has("asset") ? row.text("asset") : "underlying", {""}, false};
  if (!is_label(name.name)) row.problem("asset", fmt::format("expected a name of {}", kLabelRule));
  OwnMarket own{read_rate(row), {}, {1, 0.0}};
  Underlying underlying{.name = name.name,
                        .spot = row.number("spot", kPositive),
                        .dividend_yield = row.has("dividend_yield") ? row.rate_curve("dividend_yield") : Curve()};
  own.assets.push_back({std::move(underlying), std::make_shared<BlackScholes>(row)});
  Trade trade = read_trade(row, std::span(&name, 1));
  trade.own_market = std::move(own);
  return trade;
}

void RowMarkets::require_correlations(Fields& row, const std::vector<int>& assets) const {
  if (assets.size() < 2) return;
  for (const int asset : assets) {
    if (market_.is_correlation_given[asset]) continue;
    return row.problem("assets", fmt::format("{} has no correlation; expected it in `correlation` under [market], "
                                             "which may be 0 for independent assets",
                                             in_quotes(names_[asset].name)));
  }
}

std::shared_ptr<const Model> RowMarkets::read_model_again(Fields& row, int asset, const InputNode* vol,
                                                          const Underlying& underlying, const Curve& rate) const {
  const ModelSource& source = sources_[asset];
  const bool is_costly = source.kind->name == "local_vol" || source.kind->name == "custom";
  std::string inputs;
  if (is_costly) {
    const auto cell = [&](std::string_view key) { return row.has(key) ? row.node(key)->cell : ""; };
    inputs = fmt::format("{} {} {}\n{} {}", asset, underlying.spot, cell("rate"), cell("dividend_yield"),
                         underlying.dividend_yield.integral(1));
    const std::scoped_lock lock(mutex_);
    if (const auto found = fitted_.find(inputs); found != fitted_.end()) return found->second;
  }
  InputNode::Table keys = source.keys;
  if (vol != nullptr) std::ranges::find(keys, "vol", &InputNode::Member::key)->node = *vol;
  // So that a custom model refuses a yield that its equations do not use. A zero may only fill the column.
  const std::vector<double> yields = underlying.dividend_yield.pillars().values;
  if (row.has("dividend_yield") && std::ranges::count(yields, 0.0) < std::ssize(yields))
    keys.push_back({"dividend_yield", {yields.front()}});
  std::shared_ptr<const Model> model;
  read_aside(row, std::move(keys), [&](Fields& fields) { model = source.kind->read(fields, underlying, rate); });
  if (is_costly && row.is_good()) {
    const std::scoped_lock lock(mutex_);
    if (fitted_.size() < kMostFittedModels) fitted_.emplace(std::move(inputs), model);
  }
  return model;
}

Asset RowMarkets::read_asset(Fields& row, int asset, std::size_t position, std::size_t count, const Curve& rate) const {
  const ModelSource& source = sources_[asset];
  Asset own = market_.assets[asset];
  const auto with_value = [&](std::string_view key, const auto& read) {
    const InputNode* value = value_for_asset(row, key, position, count);
    if (value == nullptr) return;
    if (value == row.node(key)) return read(row);
    read_aside(row, {{std::string(key), *value}}, read);
  };
  with_value("spot", [&](Fields& fields) {
    own.underlying.spot = fields.number("spot", source.kind->name == "custom" ? kAnyNumber : kPositive);
  });
  with_value("dividend_yield",
             [&](Fields& fields) { own.underlying.dividend_yield = fields.rate_curve("dividend_yield"); });
  if (row.has("vol") && !source.has_vol) {
    row.problem("vol", fmt::format("the {} model of {} has no `vol`; expected a blank cell", source.kind->name,
                                   in_quotes(own.underlying.name)));
  } else if (source.kind->read == read_black_scholes) {
    with_value("vol", [&](Fields& fields) { own.model = std::make_shared<BlackScholes>(fields); });
  } else if (row.is_good()) {
    own.model = read_model_again(row, asset, value_for_asset(row, "vol", position, count), own.underlying, rate);
  }
  return own;
}

Trade RowMarkets::read(Fields& row) const {
  if (stands_alone(row)) return read_alone(row);
  const auto given = std::ranges::count_if(kRowMarketKeys, [&](std::string_view key) { return row.has(key); });
  const bool has_own_market = given > 0 || !market_.rate;
  // Only a custom model can start from zero, and scripts guard their divisions if it may.
  std::vector<AssetName> guarded;
  if (row.has("spot") && !(as_number(*row.node("spot")).value_or(0) > 0)) {
    guarded = names_;
    for (std::size_t i = 0; i < guarded.size(); ++i) guarded[i].has_zero_fixing |= sources_[i].kind->name == "custom";
  }
  Trade trade = read_trade(row, guarded.empty() ? names_ : guarded);
  std::vector<int>& assets = trade.contract.assets;
  require_correlations(row, assets);
  if (!has_own_market) return trade;

  OwnMarket own{read_rate(row), {}, market_.correlation.among(assets)};
  for (std::size_t i = 0; i < assets.size(); ++i)
    own.assets.push_back(read_asset(row, assets[i], i, assets.size(), own.rate));
  std::iota(assets.begin(), assets.end(), 0);
  if (trade.lattice) {
    LatticeTerms terms = *trade.lattice;
    own.assets.push_back(read_asset(row, std::exchange(terms.asset, 0), 0, 1, own.rate));
    own.correlation = {1, 0.0};
    trade.lattice = std::make_shared<const LatticeTerms>(std::move(terms));
  }
  trade.own_market = std::move(own);
  return trade;
}

}  // namespace pathfold
