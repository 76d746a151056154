#include "products/terms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/node.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

std::vector<std::string_view> names_of(std::span<const AssetName> assets) {
  std::vector<std::string_view> names;
  for (const AssetName& asset : assets) names.push_back(asset.name);
  return names;
}

int find_asset(Fields& fields, std::string_view key, const std::string& name, std::span<const AssetName> assets) {
  auto found = std::ranges::find(assets, name, &AssetName::name);
  // Spreadsheets do not tell letter cases apart.
  if (found == assets.end() && !fields.node(key)->cell.empty()) {
    const auto matches = [lower = lower_case(name)](const AssetName& asset) { return lower_case(asset.name) == lower; };
    if (std::ranges::count_if(assets, matches) == 1) found = std::ranges::find_if(assets, matches);
  }
  if (found != assets.end()) return static_cast<int>(found - assets.begin());
  const std::string hint = assets.empty() ? "the job has no [asset.NAME] table" : suggest_name(name, names_of(assets));
  fields.problem(key, fmt::format("unknown asset {}; {}", in_quotes(name), hint));
  return -1;
}

void refuse_early_exercise(Fields& fields) {
  constexpr std::string_view kWhere = "is for vanilla, basket, best_of and worst_of, or a statement of a script";
  const bool is_early = fields.has("exercise") && !is_word(fields, "exercise", "european");
  if (is_early) fields.problem("exercise", fmt::format("expected \"european\"; early exercise {}", kWhere));
  // A key that only qualifies a refused one is not a second problem.
  if (fields.has("exercise_from") && !is_early) {
    fields.problem("exercise_from", fmt::format("applies to early exercise, which {}", kWhere));
  }
}

}  // namespace

std::vector<int> read_asset(Fields& fields, std::span<const AssetName> assets) {
  if (!fields.has("asset")) {
    if (assets.empty()) fields.missing("asset", "the name of an asset, but the job has no [asset.NAME] table");
    if (assets.size() > 1) fields.missing("asset", list_names(names_of(assets)));
    return {0};
  }
  const std::string name = fields.text("asset");
  return {fields.is_good("asset") ? std::max(find_asset(fields, "asset", name, assets), 0) : 0};
}

std::vector<int> read_assets(Fields& fields, std::span<const AssetName> assets) {
  if (!fields.has("assets")) {
    if (fields.has("asset") || assets.size() <= 1) return read_asset(fields, assets);
    fields.missing("assets", "a list of names, each " + list_names(names_of(assets)));
    return {0};
  }
  if (fields.has("asset")) fields.problem("asset", "cannot be given with `assets`; expected only one of the two");
  const std::vector<std::string> names = fields.texts("assets");
  if (!fields.is_good("assets")) return {0};
  if (names.empty()) {
    fields.problem("assets", "is empty; expected at least one name");
    return {0};
  }
  std::vector<int> indices;
  std::vector<bool> is_listed(assets.size());
  for (const std::string& name : names) {
    const int index = find_asset(fields, "assets", name, assets);
    indices.push_back(std::max(index, 0));
    if (index < 0) continue;
    if (is_listed[index]) {
      fields.problem("assets", fmt::format("{} is listed twice; expected each asset once", in_quotes(name)));
      break;
    }
    is_listed[index] = true;
  }
  return indices;
}

bool are_assets_known(Fields& fields, std::span<const AssetName> assets) {
  if (fields.has("assets")) return fields.is_good("assets");
  return fields.has("asset") ? fields.is_good("asset") : assets.size() == 1;
}

std::vector<double> read_per_asset(Fields& fields, std::string_view key, Range range, std::span<const AssetName> assets,
                                   const Contract& contract) {
  std::vector<double> values = fields.numbers(key, range);
  if (fields.is_good(key) && values.size() != contract.assets.size() && are_assets_known(fields, assets)) {
    fields.problem(
        key, fmt::format("has {} values; expected {}, one for each asset", values.size(), contract.assets.size()));
  }
  return values;
}

Expiry read_expiry(Fields& fields) {
  refuse_early_exercise(fields);
  return read_maturity(fields);
}

Expiry read_maturity(Fields& fields) {
  // A far stand-in keeps a bad maturity from putting every other date of the trade in the wrong.
  constexpr double kFarMaturity = 100;
  const double given = fields.time("maturity");
  const double maturity = fields.is_good("maturity") ? given : kFarMaturity;
  if (!fields.has("payment")) return {maturity, fields.payment_times(std::vector{maturity}).front()};

  const double payment = fields.time("payment");
  if (fields.has("payment_lag")) {
    fields.problem("payment_lag", "cannot be given with `payment`; expected only one of the two");
  }
  if (fields.is_good("maturity") && fields.is_good("payment") && payment < maturity - kSameTime) {
    fields.problem("payment", fmt::format("{} is before maturity; expected {} or later",
                                          fields.clock().describe(payment), fields.clock().describe(maturity)));
  }
  return {maturity, std::max(payment, maturity)};
}

double read_option_sign(Fields& fields) { return fields.choice("option", {"call", "put"}) == "call" ? 1 : -1; }

Window read_window(Fields& fields, double maturity) {
  const double earliest = std::min(0.0, maturity);
  if (!fields.has("start")) return {earliest, maturity};
  const Window stand_in{earliest, maturity, earliest};
  const double start = fields.time("start");
  if (!fields.is_good("start") || !fields.is_good("maturity")) return stand_in;
  if (start > maturity + kSameTime) {
    fields.problem("start", fmt::format("{} is after maturity; expected {} or earlier", fields.clock().describe(start),
                                        fields.clock().describe(maturity)));
    return stand_in;
  }
  return {std::min(start, maturity), maturity, std::min(start, maturity)};
}

std::vector<double> read_dates(Fields& fields, std::string_view key, Window window) {
  std::vector<double> dates = fields.schedule(key, window.end, window.origin);
  const bool can_compare = fields.is_good(key) && fields.is_good("start") && fields.is_good("maturity");
  if (can_compare && !dates.empty() && dates.front() < window.start - kSameTime) {
    fields.problem(key, fmt::format("{} is before the start; expected {} or later",
                                    fields.clock().describe(dates.front()), fields.clock().describe(window.start)));
  }
  return dates;
}

std::vector<double> read_dates_after_start(Fields& fields, std::string_view key, Window window) {
  std::vector<double> dates = read_dates(fields, key, window);
  if (!fields.is_good(key)) return dates;
  if (dates.empty()) {
    fields.problem(key, "is empty; expected at least one date");
  } else if (dates.front() < -kSameTime && !fields.has("start")) {
    fields.missing("start", fmt::format("the date of the trade's first fixing, as `{}` begins before today", key));
  }
  std::erase_if(dates, [&](double date) { return date <= window.start + 2 * kSameTime; });
  return dates;
}

bool is_count(Fields& fields, std::string_view key) {
  return fields.has(key) && !fields.is_list(key) && !fields.is_table(key) && !fields.is_text(key);
}

bool is_word(Fields& fields, std::string_view key, std::string_view word) {
  return fields.is_text(key) && (fields.text(key) == word || as_key(fields.text(key)) == word);
}

void pay_at_expiry(Contract& contract, Expiry expiry, std::function<Value(Scene&)> amount) {
  const Payment payment = contract.payment({expiry.payment});
  contract.on({expiry.maturity},
              [payment, amount = std::move(amount)](Scene& scene) { scene.pay(amount(scene), payment); });
}

Value option_payoff(Scene& scene, double sign, Value underlying, Value strike) {
  // Multiplied out, so that the sign joins the factors that are hoisted.
  const Value side = scene.parameter(sign);
  return max(side * underlying + -side * strike, 0);
}

}  // namespace pathfold
