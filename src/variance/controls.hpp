// Control variates: values on the same path whose means are exactly zero under the simulated scheme.
#pragma once

#include <map>

#include "variance/settings.hpp"
#include "variance/subject.hpp"
#include "variance/tuning.hpp"

namespace pathfold {

// All but the last are functions of an index Y, a weighted sum of the normals that drive the spots. Under Black-Scholes
// its growth G = exp(Y - var Y / 2) is the spot or a geometric average; under any model it is exactly lognormal.
// The results file stores these numbers.
enum class ControlKind : std::uint8_t { index, square, growth, call, put, forward };

// Weights of a trade's assets at its end, and then of their averages over its dates.
using Loadings = std::vector<double>;

struct Control {
  ControlKind kind = ControlKind::index;
  Loadings loadings;
  double strike = 0;  // of an option on G
};

double index_variance(const SubjectTrade& trade, const Loadings& loadings);

// Traces the controls of one trade, which has drivers.
class ControlTracer {
 public:
  ControlTracer(Builder& builder, const Rewriter::Copy& copy, const SubjectTrade& trade)
      : builder_(builder), copy_(copy), trade_(trade) {}

  Value operator()(const Control& control);

 private:
  Value forward(const Loadings& loadings);

  Builder& builder_;
  const Rewriter::Copy& copy_;
  const SubjectTrade& trade_;
  std::map<Loadings, std::pair<Value, double>> indices_;  // with their variances
};

// Subtracts the weighted controls from the prices.
Program with_controls(const Subject& subject, const Tuning& tuning);

// Picks each trade's controls and their weights. They come from pilot paths, so the prices stay unbiased.
void fit_controls(const Subject& subject, Sampling sampling, u64 seed, int threads, Tuning& tuning);

}  // namespace pathfold
