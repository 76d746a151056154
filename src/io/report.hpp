// Results as text: a table for people, JSON for programs and CSV for spreadsheets.
#pragma once

#include <string>

#include "io/results_file.hpp"

namespace pathfold {

std::string table_report(const RunRecord& record);
std::string json_report(const RunRecord& record);
// One row for each trade, in input order.
std::string csv_report(const RunRecord& record);

}  // namespace pathfold
