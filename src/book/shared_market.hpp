// Assets whose paths are simulated once, on a grid for all their trades, and stored for those trades to read.
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "engine/traced_market.hpp"

namespace pathfold {

// What a trade asks of a grid.
struct TradeDates {
  Trade trade;  // its events have no bodies
  std::string digest;
};
TradeDates dates_of_trade(const Contract& contract);

// Each value that could be stored has a number, its key. Only the keys that some trade reads get a slot.
class SharedMarket {
 public:
  // The model's named states follow these.
  enum Quantity {
    spot,
    log_spot,
    position,
    bridge_from,
    bridge_to,
    bridge_variance,
    bridge_skew,
    lowest,
    highest,
    lowest_draw,
    highest_draw,
    brownian,  // the sum of the normals that drove the spot, each times the root of its step
    first_state
  };

  // `job` has the assets, and a trade for each schedule. Throws InputError if the grid is too large.
  SharedMarket(const Job& job, double first_key);
  SharedMarket(Job job, TimeGrid grid, double first_key);

  const TimeGrid& grid() const { return grid_; }
  double end_key() const { return key_of(static_cast<int>(job_.assets.size()), 0, 1); }
  double key_of(int asset, int quantity, int point) const;
  int quantity_of(std::string_view state_name) const;

  // Most models have neither, and a trade then reads less.
  bool has_skew() const { return has_skew_; }
  bool has_gaps() const { return has_gaps_; }  // jumps or dividends after a bridge

  // The points of the grid that a contract observes, from 0.
  std::vector<int> points_of(const Contract& contract) const;
  TimeGrid grid_at(std::span<const int> points) const;
  // The program whose outputs are the values of these keys, which increase.
  Program storing(std::span<const double> keys) const;

 private:
  Value observe(TracedMarket& market, int asset, int quantity) const;
  Value brownian_motions(Builder& builder, TracedMarket& market) const;

  Job job_;
  TimeGrid grid_;
  double first_key_;
  std::vector<std::string> state_names_;
  bool has_skew_ = false;
  bool has_gaps_ = false;
};

// Gives the extremes of all these assets their draws in a fixed order, so that two traces of one market agree on them.
void reserve_extreme_draws(TracedMarket& market, const Job& job);

// What a trade sees of a shared market. Today's values are known, and all later ones are read from the buffer.
class StoredMarket : public TracedMarket {
 public:
  // `seats` are the solo job's assets among the market's; none if it has them all.
  StoredMarket(Builder& builder, const Job& solo, const SharedMarket& shared, std::vector<int> points,
               std::vector<int> seats = {});

  bool is_stored() const override { return true; }
  Value spot(Phase phase, Assets assets) override;
  Value log_spot(Phase phase, Assets assets) override;
  Value position(Phase phase, Assets assets) override;
  Value model_state(Phase phase, Assets assets, std::string_view name) override;
  Bridge bridge(Assets assets) override;
  Value extreme_position(int side, Assets assets) override;
  Value extreme_draw(int side, Assets assets) override;

 private:
  Value read(Phase phase, int quantity, Assets assets);

  Builder& builder_;
  const SharedMarket& shared_;
  std::vector<int> points_;
  std::vector<int> seats_;
  std::map<std::tuple<Phase, int, std::vector<int>>, Value> known_reads_;
};

}  // namespace pathfold
