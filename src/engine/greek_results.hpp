// Keeps the Greeks of many trades small, and adds them up by name.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>

#include "engine/results.hpp"

namespace pathfold {

// Gives all Greeks of one name and method the same title.
class GreekTitles {
 public:
  const SharedGreekTitle& of(GreekTitle title);

 private:
  std::map<std::pair<std::string, std::string>, SharedGreekTitle> known_;
};

// The portfolio's Greeks, in the order in which trades first have them.
class GreekTotals {
 public:
  // Goes on from those that `totals` has.
  explicit GreekTotals(std::vector<GreekResult>& totals);

  // Adds the position's values, and no error.
  void add(const TradeResult& trade);
  // Some trade must have had it.
  GreekResult& named(std::string_view name) { return totals_[seats_.at(name)]; }

 private:
  std::vector<GreekResult>& totals_;
  std::vector<SharedGreekTitle> keys_;  // hold the text that `seats_` views
  std::unordered_map<std::string_view, std::size_t> seats_;
};

}  // namespace pathfold
