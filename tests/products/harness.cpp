#include "harness.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {

Market still_market(double spot, std::string asset_keys) {
  return {.spot = spot, .vol = 0, .rate = 0, .asset_keys = std::move(asset_keys), .paths = 64};
}

std::string history(const std::string& times, const std::string& values) {
  return fmt::format("history = {{ times = [{}], values = [{}] }}", times, values);
}

std::string job_text(const Market& market, const std::vector<std::string>& trades) {
  std::string text = fmt::format("[simulation];paths = {};seed = 7;{};", market.paths, market.simulation_keys);
  text += fmt::format("[market];rate = {};{};", market.rate, market.market_keys);
  text += fmt::format("[asset.A];model = 'black_scholes';spot = {};vol = {};dividend_yield = {};{};", market.spot,
                      market.vol, market.yield, market.asset_keys);
  if (!market.second_asset.empty()) text += fmt::format("[asset.B];model = 'black_scholes';{};", market.second_asset);
  for (std::size_t i = 0; i < trades.size(); ++i) text += fmt::format("[[trade]];id = 't{}';{};", i, trades[i]);
  std::ranges::replace(text, ';', '\n');
  return text;
}

std::vector<TradeResult> price_all(const Market& market, const std::vector<std::string>& trades) {
  return price(job_text(market, trades)).trades;
}

Estimate price_one(const Market& market, const std::string& trade) { return price_all(market, {trade})[0].price; }

std::string problems_of(const Market& market, const std::string& trade) {
  try {
    price_one(market, trade);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

testing::AssertionResult matches(const Estimate& found, double expected, double rounding) {
  return agrees(found, expected, rounding);
}

}  // namespace pathfold::test
