// A seeded book of every kind of row, for the tests of the book engine.
#pragma once

#include <string>

namespace pathfold::test {

// Assets A and B follow Black-Scholes, H Heston's model, and J Bates's. It has no [book] table.
std::string mixed_market();
// The header and `rows` rows on the given single assets, with some baskets of A and B if those are among them.
std::string mixed_book(int rows, const std::string& assets, unsigned seed = 1);

}  // namespace pathfold::test
