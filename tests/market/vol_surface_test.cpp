// The surface's local variance must reprice its quotes. The judge is Dupire's forward equation, by finite differences.
#include "market/vol_surface.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "../support/smiles.hpp"

namespace pathfold {
namespace {

using test::black_call;
using test::Ssvi;
using testing::HasSubstr;

constexpr double kSurfaceRate = 0.03;

VolSurface surface_of(const SurfaceQuotes& quotes, std::vector<Dividend> dividends = {}) {
  return {quotes, {.spot = 100, .dividends = std::move(dividends)}, Curve(kSurfaceRate)};
}

std::vector<double> strikes_from(double first, double last, double step) {
  std::vector<double> strikes;
  for (int i = 0; first + i * step <= last; ++i) strikes.push_back(first + i * step);
  return strikes;
}

SurfaceQuotes ssvi_quotes(const Ssvi& ssvi, std::vector<double> times, std::vector<double> strikes, int decimals) {
  SurfaceQuotes quotes{std::move(times), std::move(strikes)};
  const double scale = std::pow(10.0, decimals);
  for (const double time : quotes.times) {
    auto& row = quotes.vols.emplace_back();
    for (const double strike : quotes.strikes) {
      row.push_back(std::round(ssvi.vol(time, std::log(strike / 100) - kSurfaceRate * time) * scale) / scale);
    }
  }
  return quotes;
}

// Call prices over the forward, on a grid of strikes over the forward that is dense near 1.
class ForwardEquation {
 public:
  explicit ForwardEquation(const VolSurface& surface) : surface_(surface) {
    for (int i = -150; i <= 150; ++i) {
      strikes_.push_back(std::exp(0.05 * std::sinh(i / 30.0)));
      calls_.push_back(std::max(1 - strikes_.back(), 0.0));
    }
  }

  void run_to(double expiry) {
    const int steps = time_ == 0 ? 60 : 12;
    // Short first steps keep the payoff's kink from ringing.
    const double first_root = std::cbrt(time_);
    for (int i = 1; i <= steps; ++i) {
      step_to(std::pow(std::lerp(first_root, std::cbrt(expiry), static_cast<double>(i) / steps), 3));
    }
  }

  double call(double strike) const {
    const auto first = std::ranges::lower_bound(strikes_, strike) - strikes_.begin() - 2;
    double sum = 0;
    for (auto i = first; i < first + 4; ++i) {
      double term = calls_[i];
      for (auto j = first; j < first + 4; ++j) {
        if (j != i) term *= (strike - strikes_[j]) / (strikes_[i] - strikes_[j]);
      }
      sum += term;
    }
    return sum;
  }

 private:
  // Crank-Nicolson.
  void step_to(double time) {
    const std::size_t last = strikes_.size() - 1;
    std::vector<double> factor(last + 1);
    std::vector<double> rest = calls_;
    for (std::size_t i = 1; i < last; ++i) {
      const double below = strikes_[i] - strikes_[i - 1];
      const double above = strikes_[i + 1] - strikes_[i];
      const double weight = surface_.local_variance(time_, time, std::log(strikes_[i])) * (time - time_) * strikes_[i] *
                            strikes_[i] / (2 * (below + above));
      const double down = weight / below;
      const double up = weight / above;
      const double known = calls_[i] + down * (calls_[i - 1] - calls_[i]) + up * (calls_[i + 1] - calls_[i]);
      const double pivot = 1 + down + up - down * factor[i - 1];
      factor[i] = up / pivot;
      rest[i] = (known + down * rest[i - 1]) / pivot;
    }
    for (std::size_t i = last - 1; i > 0; --i) calls_[i] = rest[i] + factor[i] * calls_[i + 1];
    time_ = time;
  }

  const VolSurface& surface_;
  std::vector<double> strikes_;
  std::vector<double> calls_;
  double time_ = 0;
};

void expect_repriced(const SurfaceQuotes& quotes, double vol_tolerance) {
  const VolSurface surface = surface_of(quotes);
  for (const QuoteFault& fault : surface.faults()) {
    FAIL() << fault.kind << " at row " << fault.time << ", column " << fault.strike << ": " << fault.detail;
  }
  ForwardEquation equation(surface);
  for (std::size_t row = 0; row < quotes.times.size(); ++row) {
    const double time = quotes.times[row];
    equation.run_to(time);
    for (std::size_t i = 0; i < quotes.strikes.size(); ++i) {
      const double strike = quotes.strikes[i] / (100 * std::exp(kSurfaceRate * time));
      const double vol = quotes.vols[row][i];
      const double call = black_call(1, strike, vol * vol * time);
      const double tolerance = black_call(1, strike, std::pow(vol + vol_tolerance, 2) * time) - call;
      EXPECT_NEAR(equation.call(strike), call, tolerance + 1e-5) << "time " << time << ", strike " << quotes.strikes[i];
    }
  }
}

// The largest relative gap between two local vols, within two standard deviations.
double local_vol_gap(const VolSurface& surface, const Ssvi& ssvi, double time) {
  double gap = 0;
  for (int i = -40; i <= 40; ++i) {
    const double k = i / 20.0 * ssvi.atm_vol * std::sqrt(time);
    gap = std::max(gap, std::abs(std::sqrt(surface.local_variance(time, time + 1e-6, k) / ssvi.dupire(time, k)) - 1));
  }
  return gap;
}

QuoteFault only_fault(const VolSurface& surface) {
  EXPECT_EQ(surface.faults().size(), 1U);
  return surface.faults().empty() ? QuoteFault{} : surface.faults().front();
}

TEST(VolSurface, FlatQuotesGiveThatVarianceEverywhere) {
  for (const SurfaceQuotes& quotes : {SurfaceQuotes{{1}, {100}, {{0.2}}}, SurfaceQuotes{{0.01}, {50, 60}, {{0.2, 0.2}}},
                                      SurfaceQuotes{{0.1, 2}, {20, 100, 500}, {{0.2, 0.2, 0.2}, {0.2, 0.2, 0.2}}}}) {
    const VolSurface surface = surface_of(quotes);
    ASSERT_TRUE(surface.faults().empty());
    for (const double time : {0.0, 0.5, 30.0}) {
      for (const double k : {-9.0, -0.5, 0.0, 0.1, 2.0}) {
        EXPECT_NEAR(surface.local_variance(time, time + 0.1, k), 0.04, 1e-8);
      }
    }
  }
}

TEST(VolSurface, TermStructureIsLinearInTotalVarianceAndKeepsItsLastVol) {
  const VolSurface surface = surface_of({{1, 4, 5}, {90, 110}, {{0.2, 0.2}, {0.1, 0.1}, {0.3, 0.3}}});
  ASSERT_TRUE(surface.faults().empty());
  EXPECT_NEAR(surface.local_variance(1, 4, 0.1), 0, 1e-7);
  EXPECT_NEAR(surface.local_variance(0.5, 4.5, -0.3), (0.02 + 0.41 / 2) / 4, 1e-7);
  EXPECT_NEAR(surface.local_variance(6, 7, 0), 0.09, 1e-7);
}

TEST(VolSurface, ZeroVolsGiveNoVariance) {
  const VolSurface surface = surface_of({{1, 2}, {90, 110}, {{0, 0}, {0.1, 0.1}}});
  ASSERT_TRUE(surface.faults().empty());
  EXPECT_EQ(surface.local_variance(0, 1, 0), 0);
  EXPECT_NEAR(surface.local_variance(1, 2, 0), 0.02, 1e-8);
}

TEST(VolSurface, RepricesAWideSurface) {
  expect_repriced(ssvi_quotes({}, {0.05, 0.25, 1, 2.5}, strikes_from(15, 300, 5), 7), 1e-4);
}

TEST(VolSurface, RepricesNarrowSmilesTypedAsRoundNumbers) {
  expect_repriced({{2}, {95, 100, 105}, {{0.21, 0.2, 0.195}}}, 1e-4);
  expect_repriced({{1}, {90, 110}, {{0.24, 0.18}}}, 1e-4);
  expect_repriced({{0.5, 1}, {80, 90, 100, 110, 120}, {{0.28, 0.24, 0.2, 0.18, 0.18}, {0.26, 0.23, 0.2, 0.19, 0.18}}},
                  1e-4);
  expect_repriced({{0.25, 1, 5}, {90, 100, 110}, {{0.25, 0.2, 0.25}, {0.22, 0.2, 0.22}, {0.21, 0.2, 0.2}}}, 1e-4);
  expect_repriced({{0.1}, {90, 95, 100, 105, 110}, {{0.39, 0.4, 0.405, 0.4, 0.39}}}, 1e-4);
}

TEST(VolSurface, RepricesVolsThatTurnFlatFarFromTheMoney) {
  expect_repriced({{0.02, 0.1},
                   {30, 40, 50, 90, 100, 110, 200, 300},
                   {{0.4, 0.4, 0.4, 0.24, 0.2, 0.19, 0.3, 0.3}, {0.4, 0.4, 0.4, 0.23, 0.2, 0.19, 0.3, 0.3}}},
                  1e-4);
}

TEST(VolSurface, MatchesTheLocalVolOfTheSurfaceBehindTheQuotes) {
  const Ssvi ssvi;
  const VolSurface surface = surface_of(ssvi_quotes(ssvi, {0.5, 0.9, 1.1, 2}, strikes_from(40, 200, 5), 7));
  ASSERT_TRUE(surface.faults().empty());
  EXPECT_LT(local_vol_gap(surface, ssvi, 1), 0.005);
}

TEST(VolSurface, RoundedDenseQuotesGiveNoSpikes) {
  const Ssvi ssvi;
  for (const auto& [decimals, most_gap] : {std::pair{3, 0.06}, std::pair{4, 0.02}}) {
    const SurfaceQuotes quotes = ssvi_quotes(ssvi, {0.5, 0.9, 1.1, 2}, strikes_from(50, 170, 1), decimals);
    expect_repriced(quotes, 1e-4 + 0.8 * std::pow(10.0, -decimals));
    EXPECT_LT(local_vol_gap(surface_of(quotes), ssvi, 1), most_gap) << decimals << " decimals";
  }
}

TEST(VolSurface, RepricesRandomCleanSurfaces) {
  std::mt19937_64 random(7);
  const auto between = [&](double low, double high) { return std::lerp(low, high, std::ldexp(random(), -64)); };
  for (int trial = 0; trial < 25; ++trial) {
    SCOPED_TRACE(trial);
    const Ssvi ssvi{between(0.1, 0.6), between(-0.9, 0.5), between(0.2, 1.0)};
    std::vector<double> times{between(0.03, 1)};
    for (int i = 0; i < trial % 4; ++i) times.push_back(times.back() * between(1.05, 2.5));
    const double half_range = between(3, 60);
    const auto strikes = strikes_from(100 - half_range, 100 + half_range, half_range / between(1, 12));
    const int decimals = 3 + trial % 3;
    expect_repriced(ssvi_quotes(ssvi, times, strikes, decimals), 2e-4 + 0.8 * std::pow(10.0, -decimals));
  }
}

TEST(VolSurface, NamesCalendarArbitrage) {
  const QuoteFault fault = only_fault(surface_of({{1, 1.1}, {80, 100, 120}, {{0.2, 0.2, 0.2}, {0.2, 0.188, 0.2}}}));
  EXPECT_EQ(fault.kind, "calendar arbitrage");
  EXPECT_EQ(fault.time, 1U);
  EXPECT_EQ(fault.strike, 1U);
  EXPECT_THAT(only_fault(surface_of({{1, 2}, {100}, {{0.3}, {0.2}}})).kind, HasSubstr("calendar"));
  EXPECT_THAT(only_fault(surface_of({{1, 2}, {100}, {{0.3}, {0}}})).kind, HasSubstr("calendar"));
}

TEST(VolSurface, NamesButterflyArbitrage) {
  SurfaceQuotes quotes = ssvi_quotes({}, {0.5, 1}, strikes_from(80, 120, 5), 4);
  quotes.vols[1][3] += 0.01;
  const QuoteFault fault = only_fault(surface_of(quotes));
  EXPECT_EQ(fault.kind, "butterfly arbitrage");
  EXPECT_EQ(fault.time, 1U);
  EXPECT_EQ(fault.strike, 3U);
  EXPECT_THAT(fault.detail, HasSubstr("90, 95 and 100"));
}

TEST(VolSurface, NamesSpreadsOfTheWrongSign) {
  EXPECT_EQ(only_fault(surface_of({{1}, {100, 101}, {{0.2, 0.3}}})).kind, "call spread arbitrage");
  EXPECT_THAT(only_fault(surface_of({{1}, {99, 100}, {{0.3, 0.2}}})).detail, HasSubstr("0, 99 and 100"));
}

TEST(VolSurface, RefusesDividendsThatTheQuotesContradict) {
  const SurfaceQuotes quotes{{0.5, 1}, {40, 100}, {{0.8, 0.8}, {0.8, 0.8}}};
  EXPECT_EQ(surface_of(quotes, {{0.75, 45}}).faults().at(0).kind, "arbitrage against the dividends");
  EXPECT_EQ(surface_of(quotes, {{0.75, 200}}).faults().at(0).kind, "no forward");
  EXPECT_TRUE(surface_of(quotes, {{1.5, 200}}).faults().empty());
}

}  // namespace
}  // namespace pathfold
