// The results as CSV that is safe to open in a spreadsheet.
#include <fmt/core.h>

#include <cmath>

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

}  // namespace

std::string csv_report(const RunRecord& record) {
  std::string text = "id,type,quantity,price,std_error,ci_low,ci_high\n";
  for (const TradeResult& trade : record.results.trades) {
    text += fmt::format("{},{},{},{},{},{},{}\n", csv_text(trade.id), csv_text(trade.type), csv_number(trade.quantity),
                        csv_number(trade.price.mean), csv_number(trade.price.std_error), csv_number(trade.price.low),
                        csv_number(trade.price.high));
  }
  return text;
}

}  // namespace pathfold
