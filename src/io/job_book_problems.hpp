// Keeps the list of a book's problems readable when there are thousands.
#pragma once

#include <vector>

#include "core/errors.hpp"
#include "core/portable.hpp"

namespace pathfold {

// All of them if there are at most `most`. Otherwise the first few of each kind, and the lines of the others.
std::vector<Problem> condensed(std::vector<Problem> problems, u64 most);

}  // namespace pathfold
