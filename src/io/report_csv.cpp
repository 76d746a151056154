// The results as CSV that is safe to open in a spreadsheet.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "io/report.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

std::string csv_text(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet would run such a cell as a formula; the apostrophe keeps it text.
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && first == text.find_first_of("=+-@")) text.insert(text.begin(), '\'');
  if (text.find_first_of(",;\" ") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_number(double number) { return std::isfinite(number) ? fmt::format("{}", number) : ""; }

// A doubtful price has no interval.
std::string trade_cells(const TradeResult& trade) {
  const auto bound = [&](double number) { return trade.doubtful != 0 ? "" : csv_number(number); };
  return fmt::format("{},{},{},{},{},{},{}", csv_text(trade.id), csv_text(trade.type), csv_number(trade.quantity),
                     csv_number(trade.price.mean), csv_number(trade.price.std_error), bound(trade.price.low),
                     bound(trade.price.high));
}

// The columns that only some jobs have: the bias, the rounding, and two for each Greek of any trade.
class OptionalColumns {
 public:
  explicit OptionalColumns(const std::vector<TradeResult>& trades) {
    for (const TradeResult& trade : trades) {
      has_bias_ = has_bias_ || !std::isnan(trade.bias);
      has_rounding_ = has_rounding_ || !std::isnan(trade.rounding);
      for (const GreekResult& greek : trade.greeks) greeks_.try_emplace(greek.name());
    }
    std::size_t seat = 0;
    for (auto& [name, its_seat] : greeks_) its_seat = seat++;
    if (!has_room_for_greeks(trades)) greeks_.clear();
  }

  std::string titles() const {
    std::string text = has_bias_ ? ",bias" : "";
    if (has_rounding_) text += ",rounding";
    for (const auto& [name, seat] : greeks_)
      text += "," + csv_text(name) + "," + csv_text(std::string(name) + ":std_error");
    return text;
  }

  std::string cells(const TradeResult& trade) const {
    std::string text = has_bias_ ? "," + csv_number(trade.bias) : "";
    if (has_rounding_) text += "," + csv_number(trade.rounding);
    if (greeks_.empty()) return text;
    std::vector<const Estimate*> found(greeks_.size());
    for (const GreekResult& greek : trade.greeks) found[greeks_.at(greek.name())] = &greek.value;
    for (const Estimate* greek : found)
      text += greek == nullptr ? ",," : "," + csv_number(greek->mean) + "," + csv_number(greek->std_error);
    return text;
  }

 private:
  bool has_bias_ = false;
  bool has_rounding_ = false;
  std::map<std::string_view, std::size_t> greeks_;  // each with its place among the columns
};

std::string greek_rows(std::string_view holder, const std::vector<GreekResult>& greeks) {
  std::string text;
  for (const GreekResult& greek : greeks) {
    const GreekLabel& label = greek.label();
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n", holder, csv_text(greek.name()), csv_text(label.kind),
                        csv_text(label.asset), csv_text(label.other), csv_number(label.time), csv_number(label.strike),
                        csv_number(greek.value.mean), csv_number(greek.value.std_error), csv_number(greek.value.low),
                        csv_number(greek.value.high), csv_text(greek.method()));
  }
  return text;
}

}  // namespace

// Where each trade has an asset of its own, the blank cells would grow as the square of the trades.
bool has_room_for_greeks(const std::vector<TradeResult>& trades) {
  constexpr std::size_t kMostBlankGreeks = std::size_t{1} << 28;
  std::unordered_set<std::string_view> names;
  std::size_t filled = 0;
  for (const TradeResult& trade : trades) {
    for (const GreekResult& greek : trade.greeks) names.insert(greek.name());
    filled += trade.greeks.size();
  }
  return names.size() * trades.size() <= filled + kMostBlankGreeks;
}

std::string greeks_csv_report(const RunRecord& record) {
  const Results& results = record.results;
  std::string text = "of,id,greek,kind,asset,other,time,strike,value,std_error,ci_low,ci_high,method\n" +
                     greek_rows("portfolio,", results.portfolio_greeks);
  append_each(text, results.trades.size(), [&](std::size_t i, std::string& part) {
    part += greek_rows("trade," + csv_text(results.trades[i].id), results.trades[i].greeks);
  });
  return text;
}

std::string csv_report(const RunRecord& record) {
  const Results& results = record.results;
  const std::vector<LeftOutRow>& left_out = record.left_out;
  const OptionalColumns optional(results.trades);
  std::string text = "id,type,quantity,price,std_error,ci_low,ci_high" + optional.titles();
  // Totals are columns, not rows, so that each row is a trade.
  std::unordered_map<std::string_view, std::string> set_cells;
  const bool has_doubt = std::ranges::count(results.netting_sets, 1, &NettingSetResult::doubtful) > 0;
  for (const NettingSetResult& set : results.netting_sets) {
    std::string& cells = set_cells[set.name] =
        fmt::format(",{},{},{}", csv_text(set.name), csv_number(set.value.mean), csv_number(set.value.std_error));
    if (has_doubt) cells += set.doubtful != 0 ? ",true" : ",false";
  }
  if (!set_cells.empty()) text += ",netting_set,netting_set_price,netting_set_std_error";
  if (has_doubt) text += ",netting_set_doubtful";
  const std::string no_set = set_cells.empty() ? "" : has_doubt ? ",,,," : ",,,";
  const std::string no_figures(std::ranges::count(text, ','), ',');
  text += left_out.empty() ? "\n" : ",left_out\n";

  // A row that was left out keeps its place, so that the results line up with the book.
  append_each(text, results.trades.size() + 1, [&](std::size_t i, std::string& part) {
    for (const LeftOutRow& row : std::ranges::equal_range(left_out, i, {}, &LeftOutRow::trades_before))
      part += fmt::format("{}{},{}\n", csv_text(row.id), no_figures, csv_text(row.reason));
    if (i == results.trades.size()) return;
    const auto set = set_cells.find(results.trades[i].netting_set);
    part.append(trade_cells(results.trades[i])).append(optional.cells(results.trades[i]));
    part.append(set == set_cells.end() ? no_set : set->second);
    part += left_out.empty() ? "\n" : ",\n";
  });
  return text;
}

}  // namespace pathfold
