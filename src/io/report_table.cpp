// The results as a table for people.
#include <fmt/core.h>

#include "io/report.hpp"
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

std::string price_table(const Results& results) {
  TextTable table({{"trade"},
                   {"type"},
                   {"quantity", kFlushRight},
                   {"price", kFlushRight},
                   {"std error", kFlushRight},
                   {"95% interval"}});
  for (const TradeResult& trade : results.trades) {
    table.add_row(
        with_estimate({trade.id, trade.type, fmt::format("{}", trade.quantity)}, trade.price, results.precision));
  }
  if (results.trades.size() != 1 || results.trades.front().quantity != 1) {
    table.add_row(with_estimate({"portfolio", "", ""}, results.portfolio, results.precision));
  }
  return table.text();
}

std::string output_table(const Results& results) {
  TextTable table({{"trade"}, {"output"}, {"value", kFlushRight}, {"std error", kFlushRight}, {"95% interval"}});
  for (const TradeResult& trade : results.trades) {
    for (const NamedEstimate& output : trade.outputs) {
      table.add_row(with_estimate({trade.id, output.name}, output.value, results.precision));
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
  for (const TradeResult& trade : results.trades) {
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
  std::string text =
      fmt::format("\n{} of {}, {} precision, seed {}\n{} on {}: {} simulating, {} in all\n",
                  counted(results.paths, "path"), counted(results.times.size() - 1, "step"), name_of(results.precision),
                  results.seed, printable(record.backend()), counted(results.ranks.size(), "rank"),
                  duration_text(results.simulate_seconds), duration_text(record.total_seconds));
  if (results.paths == 1) text += "One path gives no standard error.\n";
  if (!results.exact) {
    text += "The time grid adds a step bias that these errors leave out. Raise steps_per_year to see its size.\n";
  }
  return text;
}

}  // namespace

std::string table_report(const RunRecord& record) {
  const Results& results = record.results;
  return price_table(results) + output_table(results) + cash_flow_table(results) + run_summary(record);
}

}  // namespace pathfold
