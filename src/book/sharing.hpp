// Moves what rows have in common into earlier stages, which compute it once and leave it in the buffer.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "book/row_catalogue.hpp"
#include "book/shared_market.hpp"

namespace pathfold {

// Each function takes slots from `program`, rewrites `lists` to read them, and returns the rows that fill them.

// Stores the values of the markets that the rows read, and turns the rows' keys into slots. The markets' keys
// start after the slots that the program already has, and those are their own keys.
std::vector<RowList> share_markets(std::span<const std::unique_ptr<SharedMarket>> markets,
                                   std::span<const RowList> lists, RowCatalogue& catalogue, RowProgram& program);

// Rows that differ only after their last step, as Asians with different strikes do, run their loop once.
std::vector<RowList> share_loops(std::vector<RowList>& lists, RowProgram& program);

// Sets the `draw_slots` of the sets that have enough rows to gain by it.
std::vector<RowList> share_draws(std::span<RowSet> sets, RowCatalogue& catalogue, RowProgram& program);

}  // namespace pathfold
