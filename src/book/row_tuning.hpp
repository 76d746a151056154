// Control variates and shifts for the rows of a book: each row gets the pilots of a job of its own.
#pragma once

#include <span>
#include <vector>

#include "accuracy/machine.hpp"
#include "book/book_plan.hpp"
#include "variance/shifts.hpp"

namespace pathfold {

// True if a run of so many samples says too little about the price.
bool looks_rare(const Estimate& price, u64 samples);

// Of these rows, those that a run can afford to search, the largest positions first. They are returned in order.
std::vector<std::size_t> affordable_rows(const BookPlan& plan, std::vector<std::size_t> rows);

// Every rank calls the next two, and gets the same.

// All rows if the job asks for controls or shifts. If not, the scripts, and what looks rare in a pilot run of the book.
std::vector<std::size_t> rows_to_tune(const Job& job, const BookPlan& plan, const Machine& machine);

// `known` are searches that have been made already, without controls.
RowTunings tune_rows(const Job& job, std::span<const BookTrade> trades, std::span<const std::size_t> rows,
                     const Machine& machine, const RowTunings& known = {});

// What a script pays far out need not show in what it pays nearby.
inline bool may_hide_payments(const BookTrade& trade) { return trade.type == "script"; }
inline Search search_for(const BookTrade& trade) { return may_hide_payments(trade) ? Search::thorough : Search::brief; }
inline double paths_needed_by(const Tuning& row) { return row.paths_needed.empty() ? 0 : row.paths_needed[0]; }
bool tunes_every_row(const VarianceSettings& settings);
// True if the row is scanned, not searched, so that nothing is left to find.
bool is_scanned(const BookTrade& trade, const VarianceSettings& settings);

}  // namespace pathfold
