// The [[trade]] tables.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "input/text.hpp"
#include "io/job_tables.hpp"
#include "lattice/terms.hpp"
#include "products/registry.hpp"
#include "script/script_product.hpp"

namespace pathfold {
namespace {

std::string read_label(Fields& fields, std::string_view key) {
  const InputNode* node = fields.node(key);
  if (node != nullptr && node->as<i64>() != nullptr) return std::to_string(*node->as<i64>());
  std::string label = fields.text(key);
  if (!is_label(label)) fields.problem(key, fmt::format("expected {}, found {}", kLabelRule, in_quotes(label)));
  return label;
}

std::string read_netting_set(Fields& fields) {
  return fields.has("netting_set") ? read_label(fields, "netting_set") : "";
}

}  // namespace

const std::vector<ProductKind>& product_kinds() {
  static const std::vector<ProductKind> kinds = [] {
    std::vector<ProductKind> all(built_in_products().begin(), built_in_products().end());
    all.push_back({"script", read_script});
    return all;
  }();
  return kinds;
}

Trade read_trade(Fields& fields, std::span<const AssetName> assets) {
  if (!fields.has("id")) fields.missing("id", R"(a name for the trade, such as "call-1")");
  Trade trade{.id = read_label(fields, "id"),
              .quantity = fields.number("quantity", kAnyNumber, 1),
              .netting_set = read_netting_set(fields)};
  const ProductKind* kind = read_kind(fields, "type", product_kinds());
  if (kind == nullptr) return trade;
  trade.type = kind->name;
  trade.lattice = read_lattice_terms(fields, trade.type, assets);
  Contract contract = trade.lattice ? Contract{} : kind->read(fields, assets);
  if (fields.is_good()) trade.contract = std::move(contract);
  return trade;
}

std::vector<AssetName> names_for_trades(std::span<const Asset> assets) {
  std::vector<AssetName> names;
  for (const Asset& asset : assets) {
    const Underlying& market = asset.underlying;
    names.push_back({market.name, asset.model ? asset.model->state_names() : std::vector<std::string>{},
                     market.spot == 0 || std::ranges::count(market.history, 0.0, &Fixing::value) > 0});
    for (const Dividend& dividend : market.dividends) names.back().dividend_times.push_back(dividend.time);
  }
  return names;
}

std::vector<Trade> read_trades(Fields& top, std::span<const Asset> assets) {
  const std::vector<AssetName> names = names_for_trades(assets);
  // Having no assets is already a problem, which every trade would repeat.
  if (names.empty() && top.has("trade")) return {};

  std::vector<Trade> trades;
  std::unordered_map<std::string, std::size_t> index_of_id;
  for (Fields& fields : top.tables("trade")) {
    Trade& trade = trades.emplace_back(read_trade(fields, names));
    trade.place = fields.place("");
    trade.type.empty() ? fields.refuse_misspelt_keys() : fields.refuse_unknown_keys();
    if (!fields.is_good()) trade.contract = {};
    if (!fields.is_good("id")) continue;
    const auto [first, is_new] = index_of_id.emplace(trade.id, trades.size() - 1);
    if (is_new) continue;
    const Place& place = trades[first->second].place;
    fields.problem("id", fmt::format("{} is also the id of {}{}; expected each id once", in_quotes(first->first),
                                     place.key, place.line > 0 ? fmt::format(", on line {}", place.line) : ""));
  }
  if (trades.empty()) top.problem("trade", "expected at least one [[trade]] table");
  return trades;
}

}  // namespace pathfold
