// Scenarios and distributions in the reports. Each function gives nothing for results without them.
#pragma once

#include <string>

#include "engine/results.hpp"

namespace pathfold {

// Shows ladders and stresses, the worst historical scenarios, the value at risk, and each distribution's quantiles.
std::string study_tables(const Results& results);
// Members of the top object, each followed by a comma.
void append_study_json(std::string& text, const Results& results);

}  // namespace pathfold
