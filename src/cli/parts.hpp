// The files of `pathfold run --part`, and whether they add up to one run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/results_file.hpp"

namespace pathfold {

// Reads the files, and returns their names in the order of their paths.
// Throws InputError with every file that is no finished part or does not match the others, and every gap and overlap.
std::vector<std::string> parts_in_order(const std::vector<std::string>& names);

// Why sums made under `earlier` cannot be added to those made under `now`, as the rest of a sentence about their file.
std::optional<std::string> difference(const Fingerprint& earlier, const Fingerprint& now);

}  // namespace pathfold
