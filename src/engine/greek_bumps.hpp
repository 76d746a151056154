// How far, and to which side, each input of a trade is bumped.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/job.hpp"
#include "engine/time_grid.hpp"

namespace pathfold {

struct Bump {
  enum class Input : std::uint8_t { spot, vol, rate };
  Input input = Input::spot;
  int asset = 0;  // 0 for the rate
  double size = 0;
  int side = 0;  // 1 or -1 if the input may move only that way
};

// The job's market, with the input moved by `multiple` bumps. It has no trades.
Job bumped_market(const Job& job, const Bump& bump, int multiple);

// The bumps of one live trade. They do not depend on the seed.
class TradeBumps {
 public:
  // Throws InputError if the precision cannot resolve the bumps that the trade needs.
  TradeBumps(const Job& job, const Trade& trade, const TimeGrid& grid);

  Bump of_spot(int asset) const;
  // Throws InputError if the asset's model has no vega.
  Bump of_vol(int asset) const;
  Bump of_rate() const;

 private:
  // Of a spot's diffusion, in its own units.
  struct Deviations {
    int asset = 0;
    double to_first_date = 0;
    double to_last_date = 0;
  };

  void measure_deviations(int first_point, int last_point);
  double level_of(const Deviations& deviations) const;
  double least_share() const;
  std::vector<double> choices_today(const Bump& bump, int multiple) const;

  const Job& job_;
  const Trade& trade_;
  const TimeGrid& grid_;
  double last_date_ = 0;
  std::vector<Deviations> deviations_;
};

}  // namespace pathfold
