#include "market/curve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.hpp"

namespace pathfold {

Curve::Curve(double flat) : times_{1.0}, integrals_{flat}, rates_{flat} {}

Curve::Curve(std::vector<double> times, const std::vector<double>& averages) : times_(std::move(times)) {
  if (times_.size() > 1) pillars_ = std::make_shared<Pillars>(Pillars{times_, averages});
  integrate(averages);
}

void Curve::integrate(const std::vector<double>& averages) {
  require(!times_.empty() && times_.size() == averages.size(), "a curve has one value for each pillar");
  integrals_.clear();
  rates_.clear();
  for (std::size_t i = 0; i < times_.size(); ++i) {
    const double length = times_[i] - (i == 0 ? 0 : times_[i - 1]);
    require(length > 0, "a curve's pillars increase from zero");
    integrals_.push_back(averages[i] * times_[i]);
    // Equal averages give that very rate, so a flat curve has the same bits however it is written.
    const bool stays = i == 0 || averages[i] == averages[i - 1];
    rates_.push_back(stays ? averages[i] : (integrals_[i] - integrals_[i - 1]) / length);
  }
  drop_idle_pillars();
}

void Curve::drop_idle_pillars() {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < times_.size(); ++i) {
    if (i + 1 < times_.size() && rates_[i] == rates_[i + 1]) continue;
    times_[kept] = times_[i];
    integrals_[kept] = integrals_[i];
    rates_[kept++] = rates_[i];
  }
  for (std::vector<double>* column : {&times_, &integrals_, &rates_}) column->resize(kept);
}

std::size_t Curve::piece_ending_at(double time) const {
  return std::lower_bound(times_.begin(), times_.end() - 1, time) - times_.begin();
}

double Curve::integral(double time) const {
  const std::size_t piece = piece_ending_at(time);
  if (piece == 0) return rates_[0] * time;
  return integrals_[piece - 1] + rates_[piece] * (time - times_[piece - 1]);
}

double Curve::integral(double from, double to) const {
  if (to < from) return -integral(to, from);
  // Piece by piece: a difference of totals would lose digits over a short step, and could turn a variance negative.
  const std::size_t first = piece_ending_at(from);
  const std::size_t last = piece_ending_at(to);
  if (first == last) return rates_[last] * (to - from);
  const double between = last == first + 1 ? 0 : integrals_[last - 1] - integrals_[first];
  return rates_[first] * (times_[first] - from) + between + rates_[last] * (to - times_[last - 1]);
}

std::vector<double> Curve::knots() const { return {times_.begin(), times_.end() - 1}; }

Curve::Pillars Curve::pillars() const {
  if (pillars_) return *pillars_;
  return {{1.0}, {is_of_volatilities_ ? std::sqrt(rates_[0]) : rates_[0]}};
}

Curve Curve::shifted(double shift, std::optional<std::size_t> pillar) const {
  auto [times, values] = pillars();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += pillar.value_or(i) == i ? shift : 0;
  return is_of_volatilities_ ? variance_of_volatilities(std::move(times), values) : Curve(std::move(times), values);
}

Curve variance_of_volatilities(std::vector<double> times, std::span<const double> volatilities) {
  require(!times.empty() && times.size() == volatilities.size(), "a curve has one value for each pillar");
  std::vector<double> squares;
  for (const double volatility : volatilities) squares.push_back(volatility * volatility);
  Curve curve;
  curve.is_of_volatilities_ = true;
  if (times.size() > 1) {
    curve.pillars_ =
        std::make_shared<Curve::Pillars>(Curve::Pillars{times, {volatilities.begin(), volatilities.end()}});
  }
  // One more pillar holds the last implied volatility from there on.
  times.push_back(2 * times.back());
  squares.push_back(squares.back());
  curve.times_ = std::move(times);
  curve.integrate(squares);
  for (double& rate : curve.rates_) rate = std::max(rate, 0.0);
  for (std::size_t i = 1; i < curve.integrals_.size(); ++i) {
    curve.integrals_[i] = std::max(curve.integrals_[i], curve.integrals_[i - 1]);
  }
  return curve;
}

}  // namespace pathfold
