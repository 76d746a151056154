// Whose distributions a job asks for, and the one market in which all of their trades live.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/job.hpp"

namespace pathfold {

struct JointTrade {
  std::size_t index = 0;  // in the job
  std::string id;
  std::string netting_set;
  double magnitude = 0;  // of the position
  bool has_own_market = false;
  bool needs_training = false;
  bool is_shown = false;     // it has a distribution of its own
  bool is_in_total = false;  // that has one
};

struct JointMarket {
  // It has an asset for each underlying, those that only a book's rows name included, and the correlations of all.
  // Its trades are only dates.
  Job job;
  std::map<std::string, int> seats;  // the assets, by name
  std::vector<JointTrade> trades;    // those that some distribution needs
  std::vector<std::string> netting_sets;

  // Of the assets of a job from SoloJob.
  std::vector<int> seats_of(const Job& solo) const;
};

// Throws InputError if the job does not say how its underlyings move together, or names a trade that has no paths.
JointMarket find_joint_market(const Job& job, int threads);

// True if a row with its own market needs nothing of the joint one but its assets' Brownian motions.
bool follows_brownian_motions(const Job& solo);
// The contract of such a row, with a last event on all dates that its own market needs.
Contract with_market_dates(const Job& solo);

}  // namespace pathfold
