// Prints what several commands print: results, and what a book leaves out.
#pragma once

#include "cli/options.hpp"
#include "io/results_file.hpp"

namespace pathfold {

// Says what the job leaves out of its book, once it is planned. Bad rows are listed even in a quiet run.
void print_omissions(const BookOmissions& omissions);
void print_report(const RunRecord& record, ReportFormat format);

}  // namespace pathfold
