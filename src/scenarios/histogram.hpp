// From the integer histograms of one value to its distribution.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "scenarios/binning.hpp"
#include "scenarios/study_results.hpp"

namespace pathfold {

// Every error comes from the spread between sections: independent and equally large sets of paths. So it holds
// whatever the paths of one section have in common, as Sobol points do.
class Histogram {
 public:
  // Each section has kHistogramWords. The arguments must outlive it.
  Histogram(const Binning& binning, std::vector<std::span<const i64>> sections);

  // Without its name and kind.
  DistributionSubject moments() const;
  // The smallest value that at least this share of the paths do not exceed.
  QuantileEstimate quantile(double level) const;
  std::vector<HistogramBin> shown_bins() const;
  std::vector<PointMass> masses() const;

 private:
  // Where a level falls: this share of the bin's paths lies below it.
  struct Cut {
    int bin = 0;
    double share = 0;
  };
  struct Mean {
    double value = 0;
    double std_error = 0;
  };
  using Words = std::span<const i64>;

  bool is_mass(int bin) const;
  double width(int bin) const { return binning_.edges[bin + 1] - binning_.edges[bin]; }
  // The sum over the bin's paths of their value less `origin`.
  double sum_above(Words words, int bin, double origin) const;
  double mean_in(int bin) const;
  Cut cut_at(double level) const;
  double value_at(Cut cut) const;
  void add_shortfall(QuantileEstimate& estimate, double level, Cut cut) const;
  // Per path, of a sum over a section.
  Mean mean_of(const std::function<double(Words)>& sum) const;
  Mean share_in(int first_bin, int end_bin) const;

  const Binning& binning_;
  std::vector<Words> sections_;
  std::vector<i64> pooled_;
  std::vector<i64> below_;  // the count before each bin, and then that of all
  double paths_ = 0;
};

}  // namespace pathfold
