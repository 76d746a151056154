// Results as text: a table for people, JSON for programs and CSV for spreadsheets.
#pragma once

#include <string>
#include <vector>

#include "io/results_file.hpp"

namespace pathfold {

// Shows only the start of a long list.
std::string table_report(const RunRecord& record);
std::string json_report(const RunRecord& record);
// One row for each trade, in input order.
std::string csv_report(const RunRecord& record);
// False if that report leaves out the Greeks.
bool has_room_for_greeks(const std::vector<TradeResult>& trades);
// A row for each Greek of the portfolio and of each trade.
std::string greeks_csv_report(const RunRecord& record);
// The part of the table that lists these; empty if there are none.
std::string left_out_report(const std::vector<LeftOutRow>& rows);

}  // namespace pathfold
