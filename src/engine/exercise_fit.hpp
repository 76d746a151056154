// From one date's moments to its coefficients.
#pragma once

#include <optional>
#include <vector>

#include "exec/path_store.hpp"

namespace pathfold {

// The least-squares coefficients of the target on the terms. Terms are taken in order, and one that adds nothing to
// those before it gets 0, as do the deciding terms that too few paths support. Nothing if a moment is not finite.
std::optional<std::vector<double>> fit_terms(const Design& design, const Sums& moments);

// A StoredDate's focus that weights paths by how near a similar date's fit puts them to indifference. Only there must
// the fit be precise. `coefficients` are those of that date's deciding terms.
std::vector<double> focus_from(const Design& design, std::vector<double> coefficients);

}  // namespace pathfold
