// The [[trade]] tables.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "input/text.hpp"
#include "io/job_tables.hpp"
#include "products/registry.hpp"
#include "script/script_product.hpp"

namespace pathfold {
namespace {

std::string read_trade_id(Fields& fields) {
  const InputNode* node = fields.node("id");
  if (node != nullptr && node->as<i64>() != nullptr) return std::to_string(*node->as<i64>());
  if (node == nullptr) fields.missing("id", R"(a name for the trade, such as "call-1")");
  std::string id = fields.text("id");
  if (!is_label(id)) fields.problem("id", fmt::format("expected {}, found {}", kLabelRule, in_quotes(id)));
  return id;
}

Trade read_trade(Fields& fields, const std::vector<ProductKind>& kinds, std::span<const AssetName> assets) {
  Trade trade{
      .id = read_trade_id(fields), .quantity = fields.number("quantity", kAnyNumber, 1), .place = fields.place("")};
  const ProductKind* kind = read_kind(fields, "type", kinds);
  if (kind == nullptr) {
    fields.refuse_misspelt_keys();
    return trade;
  }
  trade.type = kind->name;
  Contract contract = kind->read(fields, assets);
  fields.refuse_unknown_keys();
  if (fields.is_good()) trade.contract = std::move(contract);
  return trade;
}

}  // namespace

std::vector<Trade> read_trades(Fields& top, std::span<const Asset> assets) {
  std::vector<AssetName> names;
  for (const Asset& asset : assets) {
    const Underlying& market = asset.underlying;
    names.push_back({market.name, asset.model ? asset.model->state_names() : std::vector<std::string>{},
                     market.spot == 0 || std::ranges::count(market.history, 0.0, &Fixing::value) > 0});
  }
  // Having no assets is already a problem, which every trade would repeat.
  if (names.empty() && top.has("trade")) return {};
  std::vector<ProductKind> kinds(built_in_products().begin(), built_in_products().end());
  kinds.push_back({"script", read_script});

  std::vector<Trade> trades;
  std::unordered_map<std::string, std::size_t> index_of_id;
  for (Fields& fields : top.tables("trade")) {
    trades.push_back(read_trade(fields, kinds, names));
    if (!fields.is_good("id")) continue;
    const auto [first, is_new] = index_of_id.emplace(trades.back().id, trades.size() - 1);
    if (is_new) continue;
    const Place& place = trades[first->second].place;
    fields.problem("id", fmt::format("{} is also the id of {}{}; expected each id once", in_quotes(first->first),
                                     place.key, place.line > 0 ? fmt::format(", on line {}", place.line) : ""));
  }
  if (trades.empty()) top.problem("trade", "expected at least one [[trade]] table");
  return trades;
}

}  // namespace pathfold
