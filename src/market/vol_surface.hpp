// An arbitrage-free implied volatility surface through a table of quotes, and its local variance by Dupire's formula.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "market/smile.hpp"
#include "market/surface_quotes.hpp"

namespace pathfold {

// Between expiries the total variance is linear in time at a fixed moneyness. After the last, the local variance is
// the one that would keep the implied vols as they are, frozen as it is at that expiry, so no arbitrage can arise.
class VolSurface {
 public:
  VolSurface(const SurfaceQuotes& quotes, const Underlying& underlying, const Curve& rate);

  // The rest may be used only if there are none.
  const std::vector<QuoteFault>& faults() const { return faults_; }

  const SurfaceQuotes& quotes() const { return source_->quotes; }
  // With `shift` added to one quote, as {time, strike}, or to all. Only the smiles of moved quotes change, each by the
  // smoothest curve through the changes, and arbitrage is not looked for again. Shifts do not accumulate in `quotes`.
  VolSurface shifted(double shift, std::optional<std::pair<std::size_t, std::size_t>> quote = std::nullopt) const;

  std::vector<double> expiries() const { return {times_.begin() + 1, times_.end()}; }
  // After any dividend of that time. It leaves out cash dividends after the last expiry.
  double forward(double time) const { return split_.forward(time); }
  // The implied total variance at log-strike k of the martingale X of SpotSplit: spot / forward, if no cash is paid.
  double total_variance(double time, double k) const;
  // The mean local variance of the spot at a fixed log(spot / forward), over a period with no cash dividend inside.
  double local_variance(double from, double to, double moneyness) const;
  // The range of log(spot / forward) that all but about one path in a million keep to in such a period.
  std::pair<double, double> likely_range(double from, double to) const;
  // The rate, per year, at which a path's local variance changes by its own size as the path wanders across the smile.
  double sharpness(double from, double to) const;

 private:
  void fit(const std::vector<std::vector<SmileQuote>>& rows);
  std::size_t interval_of(double time) const;
  // Of X, from `from` to `to`, inside the interval that ends at times_[interval].
  double mean_variance(const Stencil& stencil, std::size_t interval, double from, double to) const;
  double last_variance(const Stencil& stencil) const;

  struct Source {
    SurfaceQuotes quotes;
    std::vector<std::vector<SmileQuote>> rows;
  };

  SpotSplit split_;
  std::shared_ptr<const Source> source_;
  SmileGrid grid_;
  std::vector<double> times_;  // 0, then the expiries
  std::vector<Smile> smiles_;  // one for each time
  std::vector<QuoteFault> faults_;
};

}  // namespace pathfold
