#include "book/book_rounding.hpp"

#include <cmath>

#include "book/row_sums.hpp"

namespace pathfold {
namespace {

// Rows keep only sums, so the error of a gap comes from the spread of batches. Most books need only the first.
constexpr u64 kGapBatchPaths = 256;
constexpr u64 kGapBatches = 8;
// For so few batches, and as a few large gaps may carry the mean.
constexpr double kGapMargin = 1.5;

class RowGaps {
 public:
  RowGaps(const BookPlan& plan, const Results& results, const Machine& machine)
      : plan_(plan),
        seed_(results.seed),
        centring_(results.accumulators.centring.data(), plan.program.first_total_output()),
        in_single_(load_without_totals(plan.program, machine.backend(), Precision::single)),
        in_double_(load_without_totals(plan.program, machine.cpu(), Precision::double_)) {}

  // By row: single less double.
  std::vector<double> of_batch(u64 batch) {
    std::vector<double> gaps(plan_.trades.size());
    add_means(*in_single_, batch, 1, gaps);
    add_means(*in_double_, batch, -1, gaps);
    return gaps;
  }

 private:
  void add_means(Executable& rows, u64 batch, double sign, std::vector<double>& gaps) const {
    const u64 first = batch * plan_.program.chunk_paths;
    const std::array range{PathRange{first, first + kGapBatchPaths}};
    const Sums sums = std::move(rows.sum({seed_, Purpose::rounding}, range, 0, centring_)[0]);
    for (std::size_t row = 0; row < gaps.size(); ++row) {
      const int output = plan_.trades[row].first_output;
      if (output < 0) continue;
      const long double total = sums.rejected(output, 1) == 0 ? sums.total(output, 1) : NAN;
      gaps[row] += sign * static_cast<double>(total / centring_[output].scale) / kGapBatchPaths;
    }
  }

  const BookPlan& plan_;
  u64 seed_;
  std::span<const Centring> centring_;
  std::unique_ptr<Executable> in_single_;
  std::unique_ptr<Executable> in_double_;
};

bool may_matter(std::span<const double> gaps, const Results& results) {
  constexpr double kNegligible = 0.25;  // standard errors
  double total = 0;
  for (std::size_t row = 0; row < gaps.size(); ++row) {
    if (std::abs(gaps[row]) > kNegligible * results.trades[row].price.std_error) return true;
    total += results.trades[row].quantity * gaps[row];
  }
  return std::abs(total) > kNegligible * results.portfolio.std_error;
}

}  // namespace

RoundingStudy study_book_rounding(const BookPlan& plan, const Results& results, const Machine& machine) {
  RowGaps gaps(plan, results, machine);
  std::vector<std::vector<double>> batches{gaps.of_batch(0)};
  const u64 count = may_matter(batches[0], results) ? kGapBatches : 1;
  while (batches.size() < count) batches.push_back(gaps.of_batch(batches.size()));

  RoundingStudy study{.paths = count * kGapBatchPaths};
  const auto size = static_cast<double>(count);
  for (std::size_t row = 0; row < plan.trades.size(); ++row) {
    Offset gap;
    for (const std::vector<double>& batch : batches) gap.value += batch[row] / size;
    double squares = 0;
    for (const std::vector<double>& batch : batches) squares += std::pow(batch[row] - gap.value, 2);
    gap.error = count > 1 ? kGapMargin * std::sqrt(squares / (size * (size - 1))) : std::abs(gap.value);
    const bool is_measured = plan.trades[row].first_output >= 0 && std::isfinite(gap.error);
    study.gaps.push_back(is_measured ? std::optional(gap) : std::nullopt);
  }
  return study;
}

}  // namespace pathfold
