// The results as JSON. It is written piece by piece, as a document tree of a large book would take gigabytes.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/report.hpp"

namespace pathfold {
namespace {

// Escaping everything but ASCII keeps control characters from the terminal too.
std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

// The shortest digits that read back as the same double, and always as a double.
std::string json_number(double number) {
  if (!std::isfinite(number)) return "null";
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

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

std::string output_json(const NamedEstimate& output) {
  return fmt::format("{}: {{{}}}", json_text(output.name), estimate_members("value", output.value));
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
  if (!trade.outputs.empty()) {
    text += ",\n   \"outputs\": {\n    " + json_list(trade.outputs, ",\n    ", output_json) + "}";
  }
  if (!trade.cash_flows.empty()) {
    text += ",\n   \"cash_flows\": [\n    " + json_list(trade.cash_flows, ",\n    ", cash_flow_json) + "]";
  }
  return text + "}";
}

std::string run_json(const RunRecord& record) {
  const Results& results = record.results;
  return fmt::format(
      R"({{"paths": {}, "resumed_paths": {}, "ranks": {}, "backend": {}, "device": {}, )"
      R"("precision": "{}", "seed": {}, "steps": {}, "exact": {}, )"
      R"("compile_seconds": {}, "simulate_seconds": {}, "total_seconds": {}, "version": {}, "commit": {}}})",
      results.paths, record.resumed_paths, results.ranks.size(), json_text(record.backend()),
      json_text(results.ranks.front().device.name), name_of(results.precision), results.seed, results.times.size() - 1,
      results.exact, json_number(results.ranks.front().compile_seconds), json_number(results.simulate_seconds),
      json_number(record.total_seconds), json_text(record.version), json_text(record.commit));
}

}  // namespace

std::string json_report(const RunRecord& record) {
  return "{\"trades\": [\n  " + json_list(record.results.trades, ",\n  ", trade_json) + "],\n \"portfolio\": {" +
         estimate_members("price", record.results.portfolio) + "},\n \"run\": " + run_json(record) + "}\n";
}

}  // namespace pathfold
