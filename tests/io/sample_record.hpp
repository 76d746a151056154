// A run in which every field has a value of its own.
#pragma once

#include <limits>

#include "io/results_file.hpp"

namespace pathfold::test {

inline RunRecord sample_record() {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  RunRecord record{.input = {"job.toml",
                             "[simulation]\npaths = 1000 # é\n",
                             {"simulation.seed=7", "a.b=1"},
                             {{"empty.txt", ""}, {"book.csv", std::string("a\0b\xff\0", 5)}}},
                   .version = "1.2.3",
                   .commit = "abcdef",
                   .resumed_paths = 512};
  Results& results = record.results;
  results.paths = (u64{1} << 53) - 1;
  results.seed = ~u64{0};
  results.precision = Precision::single;
  results.times = {0, 0.5, 1};
  results.exact = false;
  results.trades = {{"call", "asian", 2, {5.781234, 0.000812, 5.779642, 5.782826, 8.1, 1.5, 2.5}},
                    {"auto é",
                     "script",
                     -0.5,
                     {1.0 / 3, kNan, kNan, kNan, kNan, kNan, kNan},
                     {{"life", {1.25, 0.01, 1.23, 1.27, 0.7, 0.8, 0.9}}, {"hit", {0.5, 0, 0.5, 0.5, 0, kNan, kNan}}},
                     "",
                     {{0.5, 0.51, "2027-07-05", "2027-07-09", 0.975, 4.25, 0.03}, {1, 1.01, "", "", 0.95, 100, 0}}}};
  results.portfolio = {11.4, 0.002, 11.396, 11.404, 16.2, 1.4, 2.4};
  results.convergence = {{512, 11, 0.5, {5.5, 0.3}, {0.25, 0.01}}, {1024, 11.5, 0.25, {5.75, 0.31}, {0.12, 0.02}}};
  results.sample = {{"A", "BB"}, 1, {100, 50, 101, 51, 102, 52}};
  results.accumulators = {512, {{5.75, 0.125}, {0.25, 2}}, Sums(2)};
  results.accumulators.sums.add(0, 1, -3.25);
  results.accumulators.sums.add(1, 4, 1e20);
  results.ranks = {{"node1", {"cuda", "GPU one", "sm_90", "GPU-1", 0}, 600, 0.05, 1.5},
                   {"node22", {"cuda", "GPU two", "sm_80", "GPU-2", 3}, 424, 0.06, 1.25}};
  results.simulate_seconds = 1.75;
  return record;
}

}  // namespace pathfold::test
