// A term structure, held as the integral of a rate that is constant between pillars.
#pragma once

#include <vector>

namespace pathfold {

// For zero rates the integral is -log(discount factor); for squared implied volatilities it is the total variance.
class Curve {
 public:
  Curve() : Curve(0.0) {}
  explicit Curve(double flat);
  // averages[i] is the mean rate from 0 to times[i]. Times are positive and increase.
  Curve(std::vector<double> times, const std::vector<double>& averages);

  double integral(double time) const;
  double integral(double from, double to) const;
  // The times at which the rate changes; none for a flat curve.
  std::vector<double> knots() const;

 private:
  std::vector<double> times_;
  std::vector<double> integrals_;
};

}  // namespace pathfold
