// Mixtures of normal laws with unit covariance, and how to fit one to a weighted sample.
#pragma once

#include <span>
#include <vector>

namespace pathfold {

struct Component {
  double share = 0;
  std::vector<double> drift;
  double noise = 0;  // the expected squared error of a fitted drift
};

using Mixture = std::vector<Component>;

// Appends `part`, with its shares scaled to this total.
void blend(Mixture& into, Mixture part, double total_share);

// Heaviest first, each component joins the nearest one if their noise cannot tell them apart, or if `most` are kept.
Mixture merged(Mixture mixture, std::size_t most);

// Raises the masses to the highest power, up to 1, that leaves enough points with a say. Otherwise the one heaviest
// point of an early round would decide alone.
std::vector<double> tempered(const std::vector<long double>& masses);

// Points that were drawn from a mixture.
class MixtureSample {
 public:
  // `coordinates` is [dimension][point].
  MixtureSample(const Mixture& mixture, std::vector<std::span<const double>> coordinates);

  // The standard normal density over the mixture's. Only a long double holds the squares of the smallest.
  const std::vector<long double>& weights() const { return weights_; }
  // One step of expectation-maximisation towards the law in which the points have these masses. Each component moves
  // to the mass near it, so a law with several modes keeps them all.
  Mixture refit(const std::vector<long double>& raw_masses) const;

 private:
  struct Membership {
    std::size_t point;
    double strength;
  };

  std::vector<std::span<const double>> coordinates_;
  std::vector<long double> weights_;
  std::vector<std::vector<Membership>> members_;  // by component
};

}  // namespace pathfold
