// What control variates and shifts need to know of a traced job, and the pilot runs that choose them.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "exec/backend.hpp"
#include "market/correlation.hpp"
#include "program/rewriter.hpp"

namespace pathfold {

// A trade's assets, for its control variates.
struct Drivers {
  // Two nodes of the step, with an element for each asset. The normals are standard, with this correlation.
  int normals = -1;
  int spots = -1;
  Correlation correlation;
  std::vector<double> deviations;  // [step][asset]: roughly, of the log of the spot; 0 where there is no normal
  std::vector<double> forwards;    // [step][asset]: exactly, the mean of the spot; empty if that is not known
  std::vector<int> dates;          // the steps of the trade's most frequent event
};

struct SubjectTrade {
  int price = 0;             // an output
  std::vector<int> flows;    // outputs
  std::vector<int> reports;  // outputs
  double quantity = 1;
  int last_step = -1;
  std::optional<Drivers> drivers;
};

struct Subject {
  Program program;  // with plain draws
  std::vector<double> times;
  std::vector<SubjectTrade> trades;
  std::map<int, std::vector<int>> totals;  // the trades of the portfolio and of each netting set, by output
  int jumping_assets = 0;
  double jump_intensity = 0;  // of them all together
};

// Each trade's price in a copy of the subject's program.
std::vector<Value> prices_in(const Rewriter& rewriter, const Rewriter::Copy& copy, const Subject& subject);

// Gives the trades these prices and the totals their sums, and each other output the value that `other` says.
void keep_outputs(Rewriter& rewriter, const Rewriter::Copy& copy, const Subject& subject, std::span<const Value> prices,
                  const std::function<Value(const Rewriter::Tally&)>& other);

// The outputs of pilot paths, on the CPU and in double precision. No pricing path shares a draw with them.
class PilotSample {
 public:
  PilotSample(const Kernel& kernel, u64 seed, PathRange paths, int threads);

  std::size_t size() const { return size_; }
  std::span<const double> operator[](std::size_t output) const { return {&values_[output * size_], size_}; }

 private:
  std::size_t size_;
  std::vector<double> values_;
};

}  // namespace pathfold
