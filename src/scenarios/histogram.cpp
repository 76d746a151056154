#include "scenarios/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/statistics.hpp"
#include "exec/bin_layout.hpp"

namespace pathfold {
namespace {

constexpr double kFewestTailPaths = 20;
constexpr int kPointsInCutBin = 64;

// The quantile of the straight density on [0, 1] that has this mean. If the line would fall below zero, it ends sooner.
double place_of_share(double share, double mean) {
  if (mean < 1.0 / 3) return 3 * mean * (1 - std::sqrt(1 - share));
  if (mean > 2.0 / 3) return 1 - 3 * (1 - mean) * (1 - std::sqrt(share));
  const double slope = 6 * (mean - 0.5);
  const double divisor = 1 - slope + std::sqrt(std::max((1 - slope) * (1 - slope) + 4 * slope * share, 0.0));
  return divisor > 0 ? 2 * share / divisor : 0;
}

double count_in(std::span<const i64> words, int first_bin, int end_bin) {
  return static_cast<double>(std::reduce(words.begin() + first_bin, words.begin() + end_bin));
}

}  // namespace

Histogram::Histogram(const Binning& binning, std::vector<std::span<const i64>> sections)
    : binning_(binning), sections_(std::move(sections)), pooled_(kHistogramWords), below_(kFineEdges) {
  for (const Words words : sections_) std::ranges::transform(pooled_, words, pooled_.begin(), std::plus());
  std::partial_sum(pooled_.begin(), pooled_.begin() + kFineBins, below_.begin() + 1);
  paths_ = static_cast<double>(below_.back());
}

bool Histogram::is_mass(int bin) const { return std::ranges::binary_search(binning_.mass_bins, bin); }

double Histogram::sum_above(Words words, int bin, double origin) const {
  if (words[bin] == 0) return 0;
  const auto count = static_cast<double>(words[bin]);
  if (is_mass(bin)) return count * (mean_in(bin) - origin);
  return count * (binning_.edges[bin] - origin) +
         width(bin) / kPlacesInBin * static_cast<double>(words[kFirstPlaceWord + bin]);
}

double Histogram::mean_in(int bin) const {
  const double mean = binning_.edges[bin] + width(bin) / kPlacesInBin *
                                                static_cast<double>(pooled_[kFirstPlaceWord + bin]) /
                                                static_cast<double>(pooled_[bin]);
  // All that is left of a perfect hedge is its rounding.
  return is_mass(bin) && std::abs(mean) < width(bin) / 256 ? 0 : mean;
}

Histogram::Mean Histogram::mean_of(const std::function<double(Words)>& sum) const {
  const auto count = static_cast<double>(sections_.size());
  std::vector<double> sums(sections_.size());
  std::ranges::transform(sections_, sums.begin(), sum);
  // From the first, so that equal sums have no spread at all.
  double offset = 0;
  for (const double one : sums) offset += (one - sums[0]) / count;
  double squares = 0;
  for (const double one : sums) squares += (one - sums[0] - offset) * (one - sums[0] - offset);
  return {(sums[0] + offset) * count / paths_, std::sqrt(squares * count / (count - 1)) / paths_};
}

// Sobol points may put the same count into every section. The error is then that of one path, not zero.
Histogram::Mean Histogram::share_in(int first_bin, int end_bin) const {
  const double count = count_in(pooled_, first_bin, end_bin);
  const double error = mean_of([&](Words words) { return count_in(words, first_bin, end_bin); }).std_error;
  return {count / paths_, count == 0 || count == paths_ ? 0 : std::max(error, 1 / paths_)};
}

DistributionSubject Histogram::moments() const {
  const double median = value_at(cut_at(0.5));
  const Mean mean = mean_of([&](Words words) {
    double sum = 0;
    for (int bin = 0; bin < kFineBins; ++bin) sum += sum_above(words, bin, median);
    return sum;
  });
  double squares = 0;
  for (int bin = 0; bin < kFineBins; ++bin) {
    if (pooled_[bin] == 0) continue;
    const double distance = mean_in(bin) - median - mean.value;
    squares += static_cast<double>(pooled_[bin]) * distance * distance;
  }
  return {.mean = median + mean.value, .std_error = mean.std_error, .std_dev = std::sqrt(squares / (paths_ - 1))};
}

Histogram::Cut Histogram::cut_at(double level) const {
  const double wanted = std::clamp(level * paths_, 0.5, paths_);
  const auto above = std::ranges::lower_bound(below_, wanted, {}, [](i64 count) { return static_cast<double>(count); });
  const int bin = static_cast<int>(above - below_.begin()) - 1;
  return {bin, (wanted - static_cast<double>(below_[bin])) / static_cast<double>(pooled_[bin])};
}

double Histogram::value_at(Cut cut) const {
  const double mean = mean_in(cut.bin);
  if (is_mass(cut.bin)) return mean;
  const double low = binning_.edges[cut.bin];
  return low + width(cut.bin) * place_of_share(cut.share, (mean - low) / width(cut.bin));
}

// Woodruff's interval: that of the share of paths below the quantile, carried through the distribution. It needs no
// density, shrinks to a point within a mass, and spans the gap beside one.
QuantileEstimate Histogram::quantile(double level) const {
  const Cut cut = cut_at(level);
  const Mean share = mean_of(
      [&](Words words) { return count_in(words, 0, cut.bin) + cut.share * static_cast<double>(words[cut.bin]); });
  const double student = student_quantile_975(sections_.size() - 1);
  const double margin = student * std::max(share.std_error, 1 / paths_);
  QuantileEstimate estimate{.value = value_at(cut)};
  // What the bin's slope adds is taken for the size of what its curvature might.
  const double with_flat_density = binning_.edges[cut.bin] + width(cut.bin) * cut.share;
  const double resolution = is_mass(cut.bin) ? 0 : std::abs(estimate.value - with_flat_density);
  estimate.low = estimate.value - std::hypot(estimate.value - value_at(cut_at(level - margin)), resolution);
  estimate.high = estimate.value + std::hypot(value_at(cut_at(level + margin)) - estimate.value, resolution);
  estimate.std_error = (estimate.high - estimate.low) / (2 * student);
  add_shortfall(estimate, level, cut);
  return estimate;
}

// The shortfall is the quantile plus the mean excess over it, divided by the tail's share. In that form an error in the
// quantile has no effect to first order, and a mass at the quantile needs no special case.
void Histogram::add_shortfall(QuantileEstimate& estimate, double level, Cut cut) const {
  const bool is_upper = level > 0.5;
  const double tail = is_upper ? 1 - level : level;
  const double rest = is_upper ? 1 - cut.share : -cut.share;
  double in_cut_bin = 0;  // for each of its paths
  for (int i = 0; i < kPointsInCutBin; ++i) {
    const double share = cut.share + rest * (i + 0.5) / kPointsInCutBin;
    in_cut_bin += (value_at({cut.bin, share}) - estimate.value) * std::abs(rest) / kPointsInCutBin;
  }
  const int first = is_upper ? cut.bin + 1 : 0;
  const int end = is_upper ? kFineBins : cut.bin;
  const Mean excess = mean_of([&](Words words) {
    double sum = in_cut_bin * static_cast<double>(words[cut.bin]);
    for (int bin = first; bin < end; ++bin) sum += sum_above(words, bin, estimate.value);
    return sum;
  });
  estimate.shortfall = estimate.value + excess.value / tail;
  estimate.shortfall_error = excess.std_error / tail;

  double squares = 0;
  double fourths = 0;
  for (int bin = first; bin < end; ++bin) {
    if (pooled_[bin] == 0) continue;
    const double square = std::pow(mean_in(bin) - estimate.value, 2);
    squares += static_cast<double>(pooled_[bin]) * square;
    fourths += static_cast<double>(pooled_[bin]) * square * square;
  }
  // As for a price, the error cannot be trusted if a handful of paths carry the variance.
  constexpr double kFewestCarriers = 10;
  estimate.doubtful =
      static_cast<int>(tail * paths_ < kFewestTailPaths || squares * squares < kFewestCarriers * fourths);
}

std::vector<HistogramBin> Histogram::shown_bins() const {
  std::vector<HistogramBin> bins;
  const std::vector<double>& edges = binning_.shown_edges;
  for (std::size_t i = 0; i <= edges.size(); ++i) {
    const int first = i == 0 ? 0 : binning_.shown_starts[i - 1];
    const int end = i == edges.size() ? kFineBins : binning_.shown_starts[i];
    const Mean share = share_in(first, end);
    bins.push_back({i == 0 ? -HUGE_VAL : edges[i - 1], i == edges.size() ? HUGE_VAL : edges[i],
                    below_[end] - below_[first], share.value, share.std_error});
  }
  return bins;
}

std::vector<PointMass> Histogram::masses() const {
  std::vector<PointMass> masses;
  for (const int bin : binning_.mass_bins) {
    const Mean share = share_in(bin, bin + 1);
    if (share.value > 0) masses.push_back({0, mean_in(bin), share.value, share.std_error});
  }
  return masses;
}

}  // namespace pathfold
