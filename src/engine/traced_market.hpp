// Traces the models of a job's assets, and answers what trades observe of them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/job.hpp"
#include "engine/time_grid.hpp"

namespace pathfold {

// Which part of the program is observing.
enum class Phase { today, step, end };

// Each function takes indices into the job's assets, and gives one element for each, in that order.
class TracedMarket {
 public:
  TracedMarket(Builder& builder, const Job& job, std::span<const int> assets, const TimeGrid& grid);
  virtual ~TracedMarket() = default;

  virtual bool is_stored() const { return false; }

  using Assets = std::span<const int>;
  virtual Value spot(Phase phase, Assets assets);
  virtual Value log_spot(Phase phase, Assets assets);
  virtual Value position(Phase phase, Assets assets);
  virtual Value model_state(Phase phase, Assets assets, std::string_view name);
  Value position_of(Value spot, Assets assets);
  Value spot_of(Value position, Assets assets);
  // Of the current step.
  virtual Bridge bridge(Assets assets);
  // A draw of the step's lowest (side -1) or highest (side 1) position.
  virtual Value extreme_position(int side, Assets assets);
  // The uniform behind it: the smaller, the further out.
  virtual Value extreme_draw(int side, Assets assets);
  // The standard normals that drive the spots in the current step; 0 for a model without one.
  Value spot_normal(Assets assets);
  // Takes the draws of extremes that another market has made, if it has the same assets and families.
  void share_extremes_of(const TracedMarket& other);
  // The same paths from the spots of another job. A spot that differs must be that of a scale-free model.
  TracedMarket with_spots_of(const Job& job) const;
  // The sum over all steps and these assets; the literal 0 if their models have none.
  Value log_likelihood(Assets assets);

 private:
  // The assets that share a family of models.
  struct Family {
    const Model* model = nullptr;
    int width = 0;
    Value initial_spot;
    bool may_be_ruined = false;  // a dividend can take all of a logarithmic spot
    std::map<Phase, std::vector<Value>> state;
    Bridge bridge;
    Value spot_normal;
    Value log_likelihood;
    std::optional<Value> bound;
    std::map<int, Value> extreme_draws;  // by side
  };

  // Some members of one family, and where the caller asked for them.
  struct Members {
    Family* family = nullptr;
    std::vector<int> indices;
    std::vector<int> asked_at;

    Value of(Value family_value) const {
      return family_value.width() == 1 ? family_value : gather(family_value, indices);
    }
    Value given(Value asked) const { return asked.width() == 1 ? asked : gather(asked, asked_at); }
    bool is_logarithmic() const { return family->model->coordinate() == Coordinate::log_growth; }
    Value spot_at(Value position) const {
      return is_logarithmic() ? of(family->initial_spot) * exp(position) : position;
    }
  };

  void trace_family(AssetGroup& group, const TimeGrid& grid);
  Value collect(Assets assets, const std::function<Value(const Members&)>& observe);

  Builder& builder_;
  std::vector<Family> families_;
  std::map<int, std::pair<int, int>> seats_;  // an asset's family, and its index there
};

}  // namespace pathfold
