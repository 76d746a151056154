// The results as a table for people.
#include <fmt/core.h>

#include <cmath>
#include <span>

#include "io/report.hpp"
#include "io/results_variance.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

constexpr auto kFlushRight = TextTable::Align::right;

// Ends a row with an estimate, its error and its interval.
std::vector<std::string> with_estimate(std::vector<std::string> row, const Estimate& estimate, Precision precision) {
  const Rounding round(estimate.mean, estimate.std_error, precision);
  row.insert(row.end(), {round(estimate.mean), round(estimate.std_error),
                         estimate.std_error > 0 ? round(estimate.low) + " to " + round(estimate.high) : ""});
  return row;
}

// A price with a bias and no sampling error has only the digits that the bias leaves.
std::vector<std::string> with_price(std::vector<std::string> row, const Estimate& price, double bias,
                                    Precision precision) {
  if (!(bias > 0) || price.std_error != 0) return with_estimate(std::move(row), price, precision);
  row.insert(row.end(), {Rounding(price.mean, bias, precision)(price.mean), "0", fmt::format("bias {:.0e}", bias)});
  return row;
}

// All the rows of a short list, or the start of a long one.
template <class Row>
std::span<const Row> shown_rows(const std::vector<Row>& rows) {
  constexpr std::size_t kLongestWholeList = 100;
  constexpr std::size_t kStartOfLongList = 20;
  return std::span(rows).first(rows.size() <= kLongestWholeList ? rows.size() : kStartOfLongList);
}

// A line for a list that is cut short, or nothing.
template <class Row>
std::string cut_note(const std::vector<Row>& rows, std::string_view noun) {
  const std::size_t shown = shown_rows(rows).size();
  if (shown == rows.size()) return "";
  return fmt::format("These are the first {} of {}. `pathfold show FILE.h5 --csv` or `--json` lists them all.\n", shown,
                     counted(rows.size(), noun));
}

std::string price_table(const Results& results) {
  const bool has_sets = !results.netting_sets.empty();
  std::vector<TextTable::Column> columns{
      {"trade"},       {"type"}, {"quantity", kFlushRight}, {"price", kFlushRight}, {"std error", kFlushRight},
      {"95% interval"}};
  if (has_sets) columns.push_back({"netting set"});
  TextTable table(columns);
  const auto add = [&](std::vector<std::string> row, const std::string& netting_set) {
    if (has_sets) row.push_back(netting_set);
    table.add_row(row);
  };
  const std::span<const TradeResult> shown = shown_rows(results.trades);
  for (const TradeResult& trade : shown) {
    std::vector<std::string> row = with_price({trade.id, trade.type, fmt::format("{}", trade.quantity)}, trade.price,
                                              trade.bias, results.precision);
    if (trade.doubtful != 0) row.back() = "doubtful";
    add(std::move(row), trade.netting_set);
  }
  if (shown.size() < results.trades.size()) add({"...", "", "", "", "", ""}, "");
  if (results.trades.size() != 1 || results.trades.front().quantity != 1) {
    double bias = 0;
    for (const TradeResult& trade : results.trades) bias += trade.bias > 0 ? std::abs(trade.quantity) * trade.bias : 0;
    add(with_price({"portfolio", "", ""}, results.portfolio, bias, results.precision), "");
  }
  return table.text() + cut_note(results.trades, "trade");
}

std::string netting_set_table(const Results& results) {
  TextTable table({{"netting set"}, {"price", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}});
  for (const NamedEstimate& set : shown_rows(results.netting_sets))
    table.add_row(with_estimate({set.name}, set.value, results.precision));
  return table.has_rows() ? "\n" + table.text() + cut_note(results.netting_sets, "netting set") : "";
}

std::string list_table(const Results& results, const char* title, std::vector<NamedEstimate> TradeResult::*list,
                       Precision digits) {
  TextTable table({{"trade"}, {title}, {"value", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}});
  for (const TradeResult& trade : shown_rows(results.trades)) {
    for (const NamedEstimate& output : trade.*list) {
      table.add_row(with_estimate({trade.id, output.name}, output.value, digits));
    }
  }
  return table.has_rows() ? "\n" + table.text() : "";
}

std::string cash_flow_table(const Results& results) {
  const auto when = [](const std::string& date, double time) {
    return date.empty() ? fmt::format("{:.6g}", time) : date;
  };
  TextTable table({{"trade"},
                   {"fixed"},
                   {"paid"},
                   {"expected flow", kFlushRight},
                   {"std error", kFlushRight},
                   {"discount factor", kFlushRight}});
  for (const TradeResult& trade : shown_rows(results.trades)) {
    for (const CashFlow& flow : trade.cash_flows) {
      const Rounding round(flow.amount, flow.std_error, results.precision);
      table.add_row({trade.id, when(flow.fixing_date, flow.fixing_time), when(flow.payment_date, flow.payment_time),
                     round(flow.amount), round(flow.std_error), fmt::format("{:.6f}", flow.discount_factor)});
    }
  }
  return table.has_rows() ? "\n" + table.text() : "";
}

std::string run_summary(const RunRecord& record) {
  const Results& results = record.results;
  if (results.paths == 0) {
    return fmt::format("\nBinomial trees, {} precision\n{} on {}: {} pricing, {} in all\n", name_of(results.precision),
                       printable(record.backend()), counted(results.ranks.size(), "rank"),
                       duration_text(results.simulate_seconds), duration_text(record.total_seconds));
  }
  std::string text =
      fmt::format("\n{} of {}, {} precision, seed {}\n{} on {}: {} simulating, {} in all\n",
                  counted(results.paths, "path"), counted(results.times.size() - 1, "step"), name_of(results.precision),
                  results.seed, printable(record.backend()), counted(results.ranks.size(), "rank"),
                  duration_text(results.simulate_seconds), duration_text(record.total_seconds));
  if (const std::string methods = methods_text(results); !methods.empty()) text += "Used " + methods + ".\n";
  if (results.target_met.value_or(false)) text += "Every price meets target_error.\n";
  for (const std::string& warning : results.warnings) text += printable(warning) + "\n";
  if (results.paths == 1) text += "One path gives no standard error.\n";
  if (!results.exact) {
    text += "The time grid adds a step bias that these errors leave out. Raise steps_per_year to see its size.\n";
  }
  return text;
}

}  // namespace

std::string left_out_report(const std::vector<LeftOutRow>& rows) {
  if (rows.empty()) return "";
  std::string text = fmt::format("Left out of the book, and of every total: {}\n", counted(rows.size(), "bad row"));
  for (const LeftOutRow& row : shown_rows(rows))
    text += fmt::format("  line {}, id \"{}\": {}\n", row.line, printable(row.id), printable_lines(row.reason));
  return text + cut_note(rows, "bad row");
}

std::string table_report(const RunRecord& record) {
  const Results& results = record.results;
  // No Greek is good to more digits than single precision shows.
  return price_table(results) + netting_set_table(results) +
         list_table(results, "greek", &TradeResult::greeks, Precision::single) +
         list_table(results, "output", &TradeResult::outputs, results.precision) + cash_flow_table(results) +
         (record.left_out.empty() ? "" : "\n" + left_out_report(record.left_out)) + run_summary(record);
}

}  // namespace pathfold
