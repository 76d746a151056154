#include "script/script_terms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "script/parser.hpp"

namespace pathfold::script {
namespace {

Given read_schedule(Fields& table, const std::string& key, const ScriptTerms& terms) {
  return {Given::Kind::dates, table.schedule(key, terms.window.end, terms.window.origin)};
}

bool runs_from_start(Fields& table, const std::string& key) {
  return table.is_table(key) ? !table.table(key).has("from") : !table.is_list(key);
}

Given read_date(Fields& table, const std::string& key, const ScriptTerms&) {
  return {Given::Kind::dates, table.is_list(key) ? table.times(key) : std::vector{table.time(key)}};
}

Given read_per_date(Fields table, const ScriptTerms& terms) {
  Given given{Given::Kind::per_date, table.numbers("values", kAnyNumber), table.text("on")};
  table.refuse_unknown_keys();
  if (!table.is_good()) return {};
  const auto schedule = terms.names.find(given.schedule);
  if (schedule != terms.names.end() && schedule->second.kind == Given::Kind::broken) return {};
  if (schedule == terms.names.end() || schedule->second.kind != Given::Kind::dates) {
    std::vector<std::string_view> known;
    for (const auto& [name, other] : terms.names) {
      if (other.kind == Given::Kind::dates) known.push_back(name);
    }
    table.problem(
        "on", fmt::format("unknown schedule {}; {}", in_quotes(given.schedule), suggest_name(given.schedule, known)));
  } else if (given.values.size() != schedule->second.values.size()) {
    table.problem("values", fmt::format("has {} values; expected {}, one for each date of {}", given.values.size(),
                                        schedule->second.values.size(), in_quotes(given.schedule)));
  }
  return given;
}

Given read_parameter(Fields& table, const std::string& key, const ScriptTerms& terms) {
  if (table.is_table(key)) return read_per_date(table.table(key), terms);
  if (!table.is_list(key)) return {Given::Kind::number, {table.number(key, kAnyNumber)}};
  std::vector<double> values = table.numbers(key, kAnyNumber);
  if (terms.assets.empty()) return {};
  if (values.size() != terms.assets.size()) {
    table.problem(key, fmt::format("has {} values; expected {}, one for each asset, or one for each date written as "
                                   "{{ on = \"SCHEDULE\", values = [...] }}",
                                   values.size(), terms.assets.size()));
  }
  return {Given::Kind::per_asset, std::move(values)};
}

void read_names(Fields& fields, std::string_view table_key,
                Given (*read)(Fields&, const std::string&, const ScriptTerms&), ScriptTerms& terms) {
  if (!fields.has(table_key)) return;
  Fields table = fields.table(table_key);
  for (const std::string& key : table.keys()) {
    const bool is_taken = terms.names.contains(key) || std::ranges::count(built_in_names(), key) > 0;
    if (!check_name(table, key, is_taken)) continue;
    Given given = read(table, key, terms);
    if (given.kind == Given::Kind::dates && given.values.empty()) {
      table.problem(key, "is empty; expected at least one date");
    }
    if (!table.is_good(key)) given = {};
    if (given.kind != Given::Kind::broken) given.place = table.place(key);
    terms.names[key] = std::move(given);
  }
}

}  // namespace

std::span<const std::string_view> built_in_names() {
  static constexpr std::array<std::string_view, 5> kNames{"spot", "time", "date_number", "lowest_spot", "highest_spot"};
  return kNames;
}

bool check_name(Fields& table, const std::string& key, bool is_taken) {
  if (!is_valid_name(key)) {
    table.problem(key, fmt::format("cannot be a name; expected up to {} letters, digits and underscores that do not "
                                   "start with a digit and are no keyword",
                                   kMaxNameLength));
    return false;
  }
  if (is_taken) table.problem(key, "this name already has a meaning; expected another name");
  return !is_taken;
}

ScriptTerms read_script_terms(Fields& fields, std::span<const AssetName> assets) {
  ScriptTerms terms{.asset_indices = read_assets(fields, assets)};
  if (are_assets_known(fields, assets)) {
    for (const int index : terms.asset_indices) terms.assets.push_back(assets[index]);
  }
  terms.expiry = read_expiry(fields);
  terms.window = read_window(fields, terms.expiry.maturity);

  terms.names["today"] = {Given::Kind::dates, {0.0}};
  terms.names["maturity"] = {Given::Kind::dates, {terms.window.end}};
  terms.names["start"] = {Given::Kind::dates, {terms.window.start}};
  read_names(fields, "schedules", read_schedule, terms);
  read_names(fields, "dates", read_date, terms);
  read_names(fields, "parameters", read_parameter, terms);

  // A `start` has an effect if a schedule runs from it, or else only if the script uses it.
  bool is_start_used = false;
  if (fields.is_table("schedules")) {
    Fields table = fields.table("schedules");
    for (const std::string& key : table.keys()) is_start_used = is_start_used || runs_from_start(table, key);
  }
  if (fields.is_good("start") && !is_start_used) terms.names["start"].place = fields.place("start");
  return terms;
}

}  // namespace pathfold::script
