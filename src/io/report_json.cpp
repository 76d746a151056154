// The results as JSON. It is written piece by piece, as a document tree of a large book would take gigabytes.
#include <fmt/core.h>

#include <cmath>

#include "io/json_text.hpp"
#include "io/report.hpp"
#include "io/report_studies.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

template <class Item>
std::string json_list(const std::vector<Item>& items, std::string_view separator, std::string (*text_of)(const Item&)) {
  std::string text;
  for (const Item& item : items) text.append(text.empty() ? "" : separator).append(text_of(item));
  return text;
}

std::string estimate_members(std::string_view mean_name, const Estimate& estimate) {
  return fmt::format(R"("{}": {}, "std_error": {}, "ci_low": {}, "ci_high": {})", mean_name, json_number(estimate.mean),
                     json_number(estimate.std_error), json_number(estimate.low), json_number(estimate.high));
}

// Nothing for a figure that does not apply or was not measured.
std::string optional_member(std::string_view name, double number) {
  return std::isnan(number) ? "" : fmt::format(R"(, "{}": {})", name, json_number(number));
}

std::string output_json(const NamedEstimate& output) {
  return fmt::format("{}: {{{}}}", json_text(output.name), estimate_members("value", output.value));
}

std::string greek_json(const GreekResult& greek) {
  return fmt::format("{}: {{{}{}{}{}}}", json_text(greek.name()), estimate_members("value", greek.value),
                     greek.method().empty() ? "" : R"(, "method": )" + json_text(greek.method()),
                     optional_member("time", greek.label().time), optional_member("strike", greek.label().strike));
}

std::string greeks_member(const std::vector<GreekResult>& greeks) {
  return greeks.empty() ? "" : ",\n   \"greeks\": {\n    " + json_list(greeks, ",\n    ", greek_json) + "}";
}

std::string cash_flow_json(const CashFlow& flow) {
  const auto date = [](const std::string& text) { return text.empty() ? "null" : json_text(text); };
  return fmt::format(R"({{"fixing_time": {}, "payment_time": {}, "fixing_date": {}, "payment_date": {}, )"
                     R"("discount_factor": {}, "amount": {}, "std_error": {}}})",
                     json_number(flow.fixing_time), json_number(flow.payment_time), date(flow.fixing_date),
                     date(flow.payment_date), json_number(flow.discount_factor), json_number(flow.amount),
                     json_number(flow.std_error));
}

std::string trade_json(const TradeResult& trade) {
  std::string text =
      fmt::format(R"({{"id": {}, "type": {}, "quantity": {}, {})", json_text(trade.id), json_text(trade.type),
                  json_number(trade.quantity), estimate_members("price", trade.price));
  text += doubt_member(trade.doubtful);
  if (!trade.netting_set.empty()) text += R"(, "netting_set": )" + json_text(trade.netting_set);
  text += optional_member("bias", trade.bias) + optional_member("bias_error", trade.bias_error) +
          optional_member("rounding", trade.rounding) + optional_member("relative_rounding", trade.relative_rounding);
  text += greeks_member(trade.greeks);
  if (!trade.outputs.empty()) {
    text += ",\n   \"outputs\": {\n    " + json_list(trade.outputs, ",\n    ", output_json) + "}";
  }
  if (!trade.cash_flows.empty()) {
    text += ",\n   \"cash_flows\": [\n    " + json_list(trade.cash_flows, ",\n    ", cash_flow_json) + "]";
  }
  return text + "}";
}

std::string netting_set_json(const NettingSetResult& set) {
  return fmt::format(R"({{"name": {}, {}}})", json_text(set.name),
                     estimate_members("price", set.value) + doubt_member(set.doubtful));
}

std::string left_out_json(const LeftOutRow& row) {
  return fmt::format(R"({{"line": {}, "id": {}, "reason": {}}})", row.line, json_text(row.id), json_text(row.reason));
}

std::string level_json(const LevelEntry& level) {
  return fmt::format(
      R"({{"trade": {}, "steps": {}, "coarse_steps": {}, "paths": {}, "mean": {}, "std_error": {}, "cost_per_path": {}}})",
      level.trade, level.steps, level.coarse_steps, level.paths, json_number(level.mean), json_number(level.std_error),
      json_number(level.cost_per_path));
}

std::string checks_members(const ErrorChecks& checks) {
  return fmt::format(R"(, "multilevel": {}, "refinement": {}, "check_seconds": {})", checks.multilevel != 0,
                     checks.refinement, json_number(checks.seconds));
}

std::string warning_json(const std::string& warning) { return json_text(warning); }

std::string sampling_members(const Results& results) {
  const Tuning& tuning = results.accumulators.tuning;
  return fmt::format(R"("sampler": "{}", "antithetic": {}, "control_variates": {}, "importance_sampled_trades": {}{})",
                     results.sampling.is_sobol() ? "sobol" : "philox", results.sampling.is_antithetic(),
                     tuning.control_trades.size(), tuning.shifted_trades.size(),
                     results.target_met ? fmt::format(R"(, "target_met": {})", *results.target_met) : "");
}

// A member of the top object, with an item on each line.
template <class Item>
void append_list(std::string& text, std::string_view name, const std::vector<Item>& items,
                 std::string (*text_of)(const Item&)) {
  text += fmt::format("\"{}\": [", name);
  append_each(text, items.size(), [&](std::size_t i, std::string& part) {
    part.append(i == 0 ? "\n  " : ",\n  ").append(text_of(items[i]));
  });
  text += "],\n ";
}

std::string run_json(const RunRecord& record) {
  const Results& results = record.results;
  return fmt::format(
      R"({{"paths": {}, "resumed_paths": {}, "partial": {}, "ranks": {}, "backend": {}, "device": {}, )"
      R"("precision": "{}", "seed": {}, "steps": {}, "exact": {}, {}, )"
      R"("compile_seconds": {}, "simulate_seconds": {}, "total_seconds": {}, "version": {}, "commit": {}}})",
      results.paths, record.resumed_paths, results.partial, results.ranks.size(), json_text(record.backend()),
      json_text(results.ranks.front().device.name), name_of(results.precision), results.seed, results.times.size() - 1,
      results.exact, sampling_members(results) + checks_members(results.checks),
      json_number(results.ranks.front().compile_seconds), json_number(results.simulate_seconds),
      json_number(record.total_seconds), json_text(record.version), json_text(record.commit));
}

}  // namespace

std::string json_report(const RunRecord& record) {
  const Results& results = record.results;
  std::string text = "{";
  append_list(text, "trades", results.trades, trade_json);
  if (!results.netting_sets.empty()) append_list(text, "netting_sets", results.netting_sets, netting_set_json);
  if (!record.left_out.empty()) append_list(text, "left_out", record.left_out, left_out_json);
  if (!results.warnings.empty()) append_list(text, "warnings", results.warnings, warning_json);
  const ErrorChecks& checks = results.checks;
  if (!checks.levels.empty()) append_list(text, "levels", checks.levels, level_json);
  append_study_json(text, results);
  text += "\"portfolio\": {" + estimate_members("price", results.portfolio) + doubt_member(checks.portfolio_doubtful) +
          optional_member("bias", checks.portfolio_bias) + optional_member("rounding", checks.portfolio_rounding) +
          greeks_member(results.portfolio_greeks) + "},\n";
  text += " \"run\": " + run_json(record) + "}\n";
  return text;
}

}  // namespace pathfold
