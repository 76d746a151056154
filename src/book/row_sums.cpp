#include "book/row_sums.hpp"

#include <algorithm>

#include "book/book_plan.hpp"
#include "book/book_scaling.hpp"

namespace pathfold {
namespace {

class RowsWithoutTotals final : public Executable {
 public:
  RowsWithoutTotals(const RowProgram& program, Backend& backend, Precision precision)
      : program_(program), rows_(backend.load_rows(program, precision)) {}

  std::vector<Sums> sum(Stream stream, std::span<const PathRange> ranges, u64 /*chunk_paths*/,
                        std::span<const Centring> centring) override {
    scaling_ = scaling_without_totals(program_, {centring.begin(), centring.end()});
    rows_->set_scaling(scaling_);
    const u64 at_once = rows_->most_paths_at_once();
    std::vector<Sums> sums;
    for (const PathRange& range : ranges) {
      for (u64 first = range.first; first < range.end; first += at_once)
        rows_->run_rows(stream, {first, std::min(first + at_once, range.end)}, {});
      sums.push_back(rows_->take_sums(0, program_.first_total_output()));
    }
    return sums;
  }

  std::vector<double> sample(Stream /*stream*/, PathRange /*range*/) override {
    require(false, "rows keep no values of single paths");
    return {};
  }

 private:
  const RowProgram& program_;
  RowScaling scaling_;
  std::unique_ptr<RowExecutable> rows_;
};

class RowCode final : public LevelCode {
 public:
  explicit RowCode(BookPlan plan) : plan_(std::move(plan)) {}

  std::unique_ptr<Executable> load(Backend& backend, Precision precision) const override {
    return load_without_totals(plan_.program, backend, precision);
  }
  void compile_ahead(Backend& backend, Precision precision) const override {
    backend.compile_rows_ahead(plan_.program, precision);
  }
  double cost_per_path() const override { return plan_.cost_per_path; }
  u64 chunk_paths() const override { return plan_.program.chunk_paths; }
  std::string fingerprint(const std::vector<Centring>& /*centring*/) const override {
    require(false, "a ladder of rows makes no checkpoints");
    return {};
  }

 private:
  BookPlan plan_;
};

}  // namespace

std::unique_ptr<Executable> load_without_totals(const RowProgram& program, Backend& backend, Precision precision) {
  return std::make_unique<RowsWithoutTotals>(program, backend, precision);
}

std::unique_ptr<LevelCode> bundle_as_rows(std::span<const Program> programs, Precision precision, int threads) {
  try {
    return std::make_unique<RowCode>(plan_as_rows(programs, precision, threads));
  } catch (const InputError&) {
    return nullptr;
  }
}

}  // namespace pathfold
