// A term structure, held as the integral of a rate that is constant between pillars.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace pathfold {

// For zero rates the integral is -log(discount factor); for squared implied volatilities it is the total variance.
// The first piece's rate also holds before today, and the last piece's beyond the last pillar.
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

  // As the job gave them, also where the rate does not change: mean rates, or implied volatilities.
  struct Pillars {
    std::vector<double> times;
    std::vector<double> values;
  };
  // A curve that was given as one number has one pillar.
  Pillars pillars() const;
  // With `shift` added to the value of one pillar, or of all.
  Curve shifted(double shift, std::optional<std::size_t> pillar = std::nullopt) const;

 private:
  friend Curve variance_of_volatilities(std::vector<double> times, std::span<const double> volatilities);

  void integrate(const std::vector<double>& averages);
  void drop_idle_pillars();
  std::size_t piece_ending_at(double time) const;

  // Piece i ends at times_[i].
  std::vector<double> times_;
  std::vector<double> integrals_;
  std::vector<double> rates_;
  std::shared_ptr<const Pillars> pillars_;  // null if there is one, as on most rows of a book
  bool is_of_volatilities_ = false;
};

// Linear in total variance, with a flat implied volatility outside the pillars. The total variance must not fall by
// more than rounding; no integral of the result is negative.
Curve variance_of_volatilities(std::vector<double> times, std::span<const double> volatilities);

}  // namespace pathfold
