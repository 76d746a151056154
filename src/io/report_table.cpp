// The results as a table for people.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "io/report.hpp"
#include "io/report_studies.hpp"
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

// A doubtful figure has no interval.
std::vector<std::string> with_doubt(std::vector<std::string> row, int doubtful) {
  if (doubtful != 0) row.back() = "doubtful";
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

// Empty for an error that the price does not have, or that was not measured.
std::string error_cell(double size, double its_error = 0) {
  if (std::isnan(size)) return "";
  return its_error > 0 ? fmt::format("{:.2g} +- {:.1g}", size, its_error) : fmt::format("{:.2g}", size);
}

bool shows_portfolio(const Results& results) {
  return results.trades.size() != 1 || results.trades.front().quantity != 1;
}

std::string price_table(const Results& results) {
  const bool has_sets = !results.netting_sets.empty();
  std::vector<TextTable::Column> columns{
      {"trade"},       {"type"}, {"quantity", kFlushRight}, {"price", kFlushRight}, {"std error", kFlushRight},
      {"95% interval"}};
  const auto any_has = [&](double TradeResult::*figure) {
    return std::ranges::any_of(results.trades, [&](const TradeResult& trade) { return !std::isnan(trade.*figure); });
  };
  const bool has_bias = any_has(&TradeResult::bias_error);
  const bool has_rounding = any_has(&TradeResult::rounding);
  if (has_bias) columns.push_back({"step bias"});
  if (has_rounding) columns.push_back({"rounding"});
  if (has_sets) columns.push_back({"netting set"});
  TextTable table(columns);
  const auto add = [&](std::vector<std::string> row, const std::string& netting_set, const std::string& bias = "",
                       const std::string& rounding = "") {
    if (has_bias) row.push_back(bias);
    if (has_rounding) row.push_back(rounding);
    if (has_sets) row.push_back(netting_set);
    table.add_row(row);
  };
  const std::span<const TradeResult> shown = shown_rows(results.trades);
  for (const TradeResult& trade : shown) {
    std::vector<std::string> row = with_price({trade.id, trade.type, fmt::format("{}", trade.quantity)}, trade.price,
                                              trade.bias, results.precision);
    add(with_doubt(std::move(row), trade.doubtful), trade.netting_set, error_cell(trade.bias, trade.bias_error),
        error_cell(trade.rounding));
  }
  if (shown.size() < results.trades.size()) add({"...", "", "", "", "", ""}, "");
  if (shows_portfolio(results)) {
    double bias = 0;
    for (const TradeResult& trade : results.trades) bias += trade.bias > 0 ? std::abs(trade.quantity) * trade.bias : 0;
    add(with_doubt(with_price({"portfolio", "", ""}, results.portfolio, bias, results.precision),
                   results.checks.portfolio_doubtful),
        "", error_cell(results.checks.portfolio_bias), error_cell(results.checks.portfolio_rounding));
  }
  return table.text() + cut_note(results.trades, "trade");
}

std::string netting_set_table(const Results& results) {
  TextTable table({{"netting set"}, {"price", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}});
  for (const NettingSetResult& set : shown_rows(results.netting_sets))
    table.add_row(with_doubt(with_estimate({set.name}, set.value, results.precision), set.doubtful));
  return table.has_rows() ? "\n" + table.text() + cut_note(results.netting_sets, "netting set") : "";
}

std::string output_table(const Results& results) {
  TextTable table({{"trade"}, {"output"}, {"value", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}});
  for (const TradeResult& trade : shown_rows(results.trades)) {
    for (const NamedEstimate& output : trade.outputs)
      table.add_row(with_estimate({trade.id, output.name}, output.value, results.precision));
  }
  return table.has_rows() ? "\n" + table.text() : "";
}

// All of a short list. A long one loses its pillars, nodes and pairs of assets first, and then its end.
std::vector<const GreekResult*> main_greeks(const std::vector<GreekResult>& greeks) {
  constexpr std::size_t kLongestList = 30;
  std::vector<const GreekResult*> shown;
  for (const GreekResult& greek : greeks) shown.push_back(&greek);
  const auto drop = [&](auto is_detail) {
    if (shown.size() > kLongestList && !std::ranges::all_of(shown, is_detail)) std::erase_if(shown, is_detail);
  };
  drop([](const GreekResult* greek) { return !std::isnan(greek->label().time); });
  drop([](const GreekResult* greek) { return !greek->label().other.empty() && greek->label().kind != "parameter"; });
  drop([](const GreekResult* greek) { return !greek->label().other.empty(); });
  shown.resize(std::min(shown.size(), 2 * kLongestList));
  return shown;
}

std::string greek_table(const Results& results) {
  constexpr std::size_t kMostTradeLines = 160;
  TextTable table(
      {{"trade"}, {"greek"}, {"value", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}, {"method"}});
  std::size_t lines = 0;
  const auto add = [&](const std::string& holder, const std::vector<GreekResult>& greeks) {
    for (const GreekResult* greek : main_greeks(greeks)) {
      // No Greek is good to more digits than single precision shows.
      std::vector<std::string> row = with_estimate({holder, greek->name()}, greek->value, Precision::single);
      row.push_back(greek->method());
      table.add_row(row);
      ++lines;
    }
  };
  for (const TradeResult& trade : shown_rows(results.trades)) {
    if (lines < kMostTradeLines) add(trade.id, trade.greeks);
  }
  std::size_t all = 0;
  for (const TradeResult& trade : results.trades) all += trade.greeks.size();
  if (shows_portfolio(results)) {
    add("portfolio", results.portfolio_greeks);
    all += results.portfolio_greeks.size();
  }
  if (lines == all) return table.has_rows() ? "\n" + table.text() : "";
  return fmt::format("\n{}These are {} of {}. `pathfold show FILE.h5 --greeks-csv` or `--json` lists them all.\n",
                     table.text(), lines, counted(all, "Greek"));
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

std::string level_table(const Results& results) {
  if (results.checks.multilevel == 0) return "";
  TextTable table(
      {{"trade"}, {"steps", kFlushRight}, {"paths", kFlushRight}, {"adds", kFlushRight}, {"std error", kFlushRight}});
  for (const LevelEntry& level : results.checks.levels) {
    const Rounding round(level.mean, level.std_error, results.precision);
    table.add_row({results.trades[level.trade].id, grouped(level.steps), grouped(level.paths), round(level.mean),
                   round(level.std_error)});
  }
  return "\n" + table.text();
}

// "32 scrambles of Sobol points, antithetic pairs", or nothing for plain paths.
std::string methods_text(const Results& results) {
  const Tuning& tuning = results.accumulators.tuning;
  std::vector<std::string> methods;
  if (results.sampling.is_sobol())
    methods.push_back(fmt::format("{} scrambles of Sobol points", results.sampling.scrambles));
  if (results.sampling.is_antithetic()) methods.emplace_back("antithetic pairs");
  if (!tuning.control_trades.empty()) methods.push_back(counted(tuning.control_trades.size(), "control variate"));
  if (!tuning.shifted_trades.empty()) {
    methods.push_back("importance sampling for " + counted(tuning.shifted_trades.size(), "trade"));
  }
  return fmt::format("{}", fmt::join(methods, ", "));
}

std::string run_summary(const RunRecord& record) {
  const Results& results = record.results;
  if (results.paths == 0) {
    return fmt::format("\nBinomial trees, {} precision\n{} on {}: {} pricing, {} in all\n", name_of(results.precision),
                       printable(record.backend()), counted(results.ranks.size(), "rank"),
                       duration_text(results.simulate_seconds), duration_text(record.total_seconds));
  }
  std::string text = fmt::format("\n{} of {}{}, {} precision, seed {}\n{} on {}: {} simulating, {} in all\n",
                                 counted(results.paths, "path"), results.checks.multilevel != 0 ? "up to " : "",
                                 counted(results.times.size() - 1, "step"), name_of(results.precision), results.seed,
                                 printable(record.backend()), counted(results.ranks.size(), "rank"),
                                 duration_text(results.simulate_seconds), duration_text(record.total_seconds));
  if (const std::string methods = methods_text(results); !methods.empty()) text += "Used " + methods + ".\n";
  if (results.checks.multilevel != 0) text += "Used multilevel Monte Carlo: each price is the sum of its levels.\n";
  if (results.checks.refinement > 1) {
    text += fmt::format("Took {} times the default steps, to lower the step bias.\n", results.checks.refinement);
  }
  if (record.resumed_paths > 0)
    text += "Continued from " + counted(record.resumed_paths, "path") + " of an earlier run.\n";
  if (results.target_met.value_or(false)) text += "Every price meets target_error.\n";
  for (const std::string& warning : results.warnings) text += printable(warning) + "\n";
  const auto has_other_figures = [](const TradeResult& trade) {
    return !std::isnan(trade.bias_error) && !(trade.outputs.empty() && trade.cash_flows.empty());
  };
  if (std::ranges::any_of(results.trades, has_other_figures)) {
    text += "Step bias is measured for prices, not for outputs or cash flows.\n";
  }
  if (results.paths == 1) text += "One path gives no standard error.\n";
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
  return price_table(results) + netting_set_table(results) + greek_table(results) + output_table(results) +
         cash_flow_table(results) + level_table(results) + study_tables(results) +
         (record.left_out.empty() ? "" : "\n" + left_out_report(record.left_out)) + run_summary(record);
}

}  // namespace pathfold
