#include "cli/printing.hpp"

#include <fmt/format.h>

#include "cli/console.hpp"
#include "io/report.hpp"

namespace pathfold {

void print_omissions(const BookOmissions& omissions) {
  // Even in a quiet run: such a column may say that a trade is sold.
  if (!omissions.columns.empty())
    print_message(fmt::format("Columns of the book that are not used: {}", fmt::join(omissions.columns, ", ")));
  print_raw_message(left_out_report(omissions.rows));
}

void print_report(const RunRecord& record, ReportFormat format) {
  // The table holds them itself.
  if (format != ReportFormat::table) {
    for (const std::string& warning : record.results.warnings) print_message(warning);
  }
  if (format == ReportFormat::csv && !has_room_for_greeks(record.results.trades))
    print_message("The Greeks have too many names for columns. `pathfold show FILE.h5 --greeks-csv` lists them.");
  switch (format) {
    case ReportFormat::table: return print_result(table_report(record));
    case ReportFormat::json: return print_result(json_report(record));
    case ReportFormat::csv: return print_result(csv_report(record));
    case ReportFormat::greeks_csv: return print_result(greeks_csv_report(record));
  }
}

}  // namespace pathfold
