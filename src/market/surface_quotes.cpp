#include "market/surface_quotes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "market/clock.hpp"

namespace pathfold {
namespace {

// In vols. Quotes with fewer than three decimals are taken to be round numbers, not rounded ones.
constexpr double kMostRounding = 5e-4;
constexpr double kLeastRounding = 5e-6;
constexpr double kMostVolMiss = 1e-3;
// A price difference, as a share of the forward, that counts as none: vols far from the money say next to nothing.
constexpr double kNoPrice = 1e-7;

// Half a unit of the last decimal that the table uses.
double vol_rounding(const SurfaceQuotes& quotes) {
  double rounding = kMostRounding;
  for (const auto& row : quotes.vols) {
    for (const double vol : row) {
      while (rounding > 2 * kLeastRounding && std::abs(std::remainder(vol, 2 * rounding)) > 1e-9) rounding /= 10;
    }
  }
  return rounding;
}

// Black's undiscounted price, for a forward of 1, of the call or the put, whichever is out of the money.
double time_value(double strike, double deviation) {
  if (!(deviation > 0)) return 0;
  const double sign = strike >= 1 ? 1 : -1;
  const double d1 = -std::log(strike) / deviation + deviation / 2;
  const auto cdf = [sign](double d) { return std::erfc(-sign * d / std::numbers::sqrt2) / 2; };
  return sign * (cdf(d1) - strike * cdf(d1 - deviation));
}

// The least deviation that gives this time value, by bisection.
double implied_deviation(double strike, double value) {
  double low = 0;
  double high = 32;
  for (int halving = 0; halving < 56; ++halving) {
    const double middle = (low + high) / 2;
    (time_value(strike, middle) < value ? low : high) = middle;
  }
  return low;
}

// A call on X: its strike, and the prices that the rounding of its vol allows.
struct CallBand {
  std::size_t index = 0;
  double strike = 0;
  double lowest = 1;
  double highest = 1;
};

// One row of the table.
class QuoteRow {
 public:
  QuoteRow(const SurfaceQuotes& quotes, std::size_t row, const SpotSplit& split, double rounding)
      : strikes_(quotes.strikes),
        vols_(quotes.vols[row]),
        row_(row),
        root_time_(std::sqrt(quotes.times[row])),
        forward_(split.forward(quotes.times[row])),
        reserve_(split.reserve(quotes.times[row])),
        rounding_(rounding) {}

  std::vector<SmileQuote> restate(std::vector<QuoteFault>& faults) const {
    if (!(forward_ > 0 && std::isfinite(forward_) && reserve_ >= 0 && reserve_ < 1)) {
      faults.push_back({row_, 0, "no forward", "the dividends up to the last expiry must be worth less than the spot"});
      return {};
    }
    std::vector<SmileQuote> restated;
    std::vector<CallBand> calls{{}};  // the call struck at zero is X itself
    for (std::size_t i = 0; i < strikes_.size(); ++i) {
      const double strike = strike_on_x(i);
      const double lowest = value_on_x(i, -rounding_) - kNoPrice;
      if (lowest > std::max(strike, 0.0) || (strike <= 0 && i + 1 == strikes_.size())) {
        faults.push_back({row_, i, "arbitrage against the dividends",
                          fmt::format("the put pays mostly below {:.6g}, which the coming cash dividends are worth",
                                      forward_ * reserve_)});
        return {};
      }
      // Close to the reserve, a put that is worth nothing would still give X an enormous volatility.
      if (strike <= 0 || (strike < reserve_ && lowest < 0 && i + 1 < strikes_.size())) continue;
      const double intrinsic = std::max(1 - strike, 0.0);
      calls.push_back({i, strike, intrinsic + lowest, intrinsic + value_on_x(i, rounding_) + kNoPrice});
      restated.push_back(quote_on_x(i));
    }
    if (const auto fault = worst_spread(calls)) faults.push_back(*fault);
    return restated;
  }

  double variance_on_x(std::size_t i) const { return quote_on_x(i).variance; }

 private:
  double strike_on_x(std::size_t i) const { return (strikes_[i] / forward_ - reserve_) / (1 - reserve_); }
  double value_on_x(std::size_t i, double vol_shift) const {
    return time_value(strikes_[i] / forward_, (vols_[i] + vol_shift) * root_time_) / (1 - reserve_);
  }

  SmileQuote quote_on_x(std::size_t i) const {
    const double strike = strike_on_x(i);
    const double value = value_on_x(i, 0);
    double deviation = vols_[i] * root_time_;
    // How much more X moves than the spot. Where the price underflows, the ratio of the distances is its limit.
    double leverage = 1;
    if (reserve_ > 0 && deviation > 0) {
      leverage = value > 1e-200 ? implied_deviation(strike, value) / deviation
                                : std::log(strike) / std::log(strikes_[i] / forward_);
    }
    deviation *= leverage;
    const double d1 = deviation > 0 ? -std::log(strike) / deviation + deviation / 2 : 0;
    const double unpriced = kNoPrice * std::sqrt(2 * std::numbers::pi) * std::exp(std::min(d1 * d1 / 2, 100.0));
    const auto in_variance = [deviation](double change) { return change * (2 * deviation + change); };
    return {.k = std::log(strike),
            .variance = deviation * deviation,
            .rounding = in_variance(rounding_ * root_time_ * leverage + std::min(unpriced, 0.1 * deviation)),
            .limit = in_variance(kMostVolMiss * root_time_ * leverage + 10 * unpriced),
            .strike = i};
  }

  // One wrong quote spoils its neighbours' spreads too, so only the largest fault of a row is named.
  std::optional<QuoteFault> worst_spread(const std::vector<CallBand>& calls) const {
    std::optional<QuoteFault> fault;
    double worst = 0;
    const auto strike_of = [&](const CallBand& call) { return call.strike > 0 ? strikes_[call.index] : 0.0; };
    for (std::size_t i = 1; i + 1 < calls.size(); ++i) {
      const CallBand& left = calls[i - 1];
      const CallBand& right = calls[i + 1];
      const double share = (calls[i].strike - left.strike) / (right.strike - left.strike);
      const double excess = calls[i].lowest - std::lerp(left.highest, right.highest, share);
      if (excess <= worst) continue;
      worst = excess;
      fault = {row_, calls[i].index, "butterfly arbitrage",
               fmt::format("the butterfly on strikes {}, {} and {} has a negative price; call prices must be convex "
                           "in the strike",
                           strike_of(left), strike_of(calls[i]), strike_of(right))};
    }
    for (std::size_t i = 2; i < calls.size() && !fault; ++i) {
      if (calls[i].lowest <= calls[i - 1].highest) continue;
      fault = {row_, calls[i].index, "call spread arbitrage",
               fmt::format("the call costs more than the one struck at {}; call prices must fall with the strike",
                           strike_of(calls[i - 1]))};
    }
    return fault;
  }

  const std::vector<double>& strikes_;
  const std::vector<double>& vols_;
  std::size_t row_;
  double root_time_;
  double forward_;
  double reserve_;
  double rounding_;
};

}  // namespace

SpotSplit::SpotSplit(const Underlying& underlying, Curve rate, double horizon)
    : rate_(std::move(rate)), yield_(underlying.dividend_yield), periods_(1) {
  for (const Dividend& dividend : underlying.dividends) {
    const double kept = periods_.back().kept * (1 - dividend.fraction);
    if (dividend.amount > 0 && dividend.time <= horizon + kSameTime) {
      periods_.back().cash_due =
          dividend.amount * std::exp(yield_.integral(dividend.time) - rate_.integral(dividend.time)) / kept;
    }
    periods_.push_back({dividend.time, kept});
  }
  for (std::size_t i = periods_.size() - 1; i-- > 0;) periods_[i].cash_due += periods_[i + 1].cash_due;
  risky_spot_ = underlying.spot - periods_.front().cash_due;
}

const SpotSplit::Period& SpotSplit::period_at(double time) const {
  return *std::prev(std::ranges::upper_bound(periods_, time + kSameTime, {}, &Period::start));
}

double SpotSplit::forward(double time) const {
  const Period& period = period_at(time);
  return (risky_spot_ + period.cash_due) * period.kept * std::exp(rate_.integral(time) - yield_.integral(time));
}

double SpotSplit::reserve(double time) const {
  const double cash_due = period_at(time).cash_due;
  return cash_due / (risky_spot_ + cash_due);
}

std::vector<std::vector<SmileQuote>> martingale_quotes(const SurfaceQuotes& quotes, const SpotSplit& split,
                                                       std::vector<QuoteFault>& faults) {
  const double rounding = vol_rounding(quotes);
  std::vector<std::vector<SmileQuote>> rows;
  for (std::size_t row = 0; row < quotes.times.size(); ++row) {
    rows.push_back(QuoteRow(quotes, row, split, rounding).restate(faults));
  }
  return rows;
}

double martingale_variance(const SurfaceQuotes& quotes, const SpotSplit& split, std::size_t time, std::size_t strike,
                           double shift) {
  const SurfaceQuotes one{{quotes.times[time]}, {quotes.strikes[strike]}, {{quotes.vols[time][strike] + shift}}};
  return QuoteRow(one, 0, split, 0).variance_on_x(0);
}

}  // namespace pathfold
