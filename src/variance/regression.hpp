// Least squares by Gram-Schmidt, one regressor at a time, so that each can be judged before it is taken.
#pragma once

#include <span>
#include <vector>

namespace pathfold {

class Regression {
 public:
  // A constant is the first regressor.
  explicit Regression(std::span<const double> target);

  // The sum of the squared residuals, and by how much a regressor would lower it.
  double misfit() const;
  double gain(std::span<const double> regressor) const;
  void add(std::span<const double> regressor);
  // Of the regressors, in the order of adding. One that adds nothing to the earlier ones has weight 0.
  std::vector<double> weights() const;

 private:
  struct Axis {
    std::vector<double> unit;      // orthogonal to the earlier axes; all zeros if nothing is left
    std::vector<double> overlaps;  // of its regressor with each axis up to this one
    double along = 0;              // of the target
  };

  Axis axis_of(std::span<const double> regressor) const;

  std::vector<double> residuals_;
  std::vector<Axis> axes_;
};

}  // namespace pathfold
