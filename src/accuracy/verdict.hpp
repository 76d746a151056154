// Puts measured errors into the results: the figures, wider intervals where they matter, and what to do about them.
#pragma once

#include <optional>
#include <span>

#include "accuracy/rounding.hpp"
#include "engine/results.hpp"

namespace pathfold {

// `biases` is by trade, or empty if nothing was measured.
void add_biases(Results& results, const Job& job, std::span<const std::optional<Offset>> biases);
void add_rounding(Results& results, const Job& job, const RoundingStudy& study);

// Says which of its errors a book has, as neither is measured there.
void note_unmeasured_book(Results& results);

}  // namespace pathfold
