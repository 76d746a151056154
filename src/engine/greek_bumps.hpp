// How far, and to which side, each input of a trade is bumped.
#pragma once

#include <map>
#include <vector>

#include "engine/bumped_markets.hpp"
#include "risk/jump_windows.hpp"

namespace pathfold {

// True if a live contract keeps a number that follows today's spots, or reads them on a later date.
bool sets_terms_from_spot(const Job& job, const Contract& contract, const TimeGrid& grid);

// The bumps of one trade. They do not depend on the seed.
// `of` and `across_jump` throw InputError if the precision cannot resolve the bumps that the trade needs.
class TradeBumps {
 public:
  TradeBumps(const Job& job, const Trade& trade, const TimeGrid& grid, const JumpStudy& jumps = {})
      : job_(job), trade_(trade), grid_(grid), jumps_(jumps.jumps), room_(jumps.room), distance_(jumps.distance) {}

  Bump of(const MarketInput& input);
  // About the size of that bump. It takes less work, and refuses nothing.
  double rough_size(const MarketInput& input);
  // A wider bump of a spot, for a second difference of a price that jumps. Five points allow more than three.
  Bump across_jump(const MarketInput& spot, bool has_five_points);

 private:
  // Of a spot's diffusion, in its own units.
  struct Deviations {
    int asset = 0;
    double to_first_date = 0;
    double to_last_date = 0;
    double least_to_first_date = 0;  // on all but the calmest paths
  };

  const std::vector<Deviations>& deviations();
  void require_resolved();
  const Deviations& deviations_of(const MarketInput& spot);
  void measure_deviations(int first_point, int last_point, std::vector<Deviations>& all) const;
  double first_date() const;
  double level_of(const Deviations& deviations) const;
  double least_share() const;
  double boundary_layer(const Deviations& deviations) const;
  double widest_bump(const Deviations& deviations) const;
  double bump_across_jump(const Deviations& mine) const;
  std::vector<double> choices_today(const Bump& bump, int multiple) const;
  bool is_smooth_at(const Bump& bump, std::initializer_list<int> multiples) const;
  Bump of_spot(const MarketInput& spot);
  Bump of_rate(const MarketInput& rate);

  const Job& job_;
  const Trade& trade_;
  const TimeGrid& grid_;
  bool jumps_;
  double room_;
  double distance_;
  double last_date_ = 0;
  std::optional<std::vector<Deviations>> deviations_;
  std::map<const MarketInput*, Deviations> of_spots_;
  std::map<const MarketInput*, Bump> known_;
};

}  // namespace pathfold
