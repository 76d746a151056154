// Traces every trade of a book into rows.
#pragma once

#include <memory>
#include <vector>

#include "book/book_plan.hpp"
#include "book/row_catalogue.hpp"
#include "book/shared_market.hpp"

namespace pathfold {

// A trade on one asset with exact steps walks its own dates, on draws that all trades share: that costs no more than
// reading stored spots would. Trades whose paths are costly (fine steps, or several assets) read them from a market
// that all trades on the same assets share. A trade with controls or a shift makes its own paths.
//
// Fills in the plan's trades, netting sets and grid, adds a row to the catalogue for each simulated trade, and returns
// the shared markets. Throws InputError with the problems of all trades.
std::vector<std::unique_ptr<SharedMarket>> trace_rows(const Job& job, int threads, const RowTunings& tunings,
                                                      RowCatalogue& catalogue, BookPlan& plan);

// Moves what the rows share into earlier stages, and makes the sets of the plan's program. The rows still in the
// catalogue are summed. Those of `stored` run before them, and leave their outputs in the buffer.
void stage_rows(const Simulation& settings, std::span<const std::unique_ptr<SharedMarket>> markets,
                std::vector<RowList> stored, RowCatalogue& catalogue, BookPlan& plan);

}  // namespace pathfold
