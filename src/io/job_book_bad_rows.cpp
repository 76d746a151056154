// What becomes of a book's bad rows: they refuse the job, or are left out and recorded.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "input/text.hpp"
#include "io/job_book_problems.hpp"
#include "io/job_book_rows.hpp"

namespace pathfold {

std::optional<u32> CsvBook::entry_at(const Place& place) const {
  const auto line_of = [&](u32 row) { return table_.rows()[row].line; };
  const auto found = std::ranges::lower_bound(entries_, place.line, {}, line_of);
  if (place.file != file_ || found == entries_.end() || line_of(*found) != place.line) return std::nullopt;
  return static_cast<u32>(found - entries_.begin());
}

std::vector<Problem> CsvBook::leave_out(std::vector<RowProblem> problems) {
  std::ranges::stable_sort(problems, {}, &RowProblem::entry);
  const bool skips = settings_.skips_bad_rows;
  std::vector<bool> is_bad(entries());
  for (const auto& [entry, problem] : problems) {
    is_bad[entry] = true;
    if (!skips) continue;
    std::string& reason = reasons_[entry];
    reason += (reason.empty() ? "" : "\n") + describe({{.key = problem.place.key}, problem.message});
  }
  std::erase_if(kept_, [&](u32 entry) { return is_bad[entry]; });
  if (problems.empty() || (skips && size() > 0)) return {};

  std::vector<Problem> refusal;
  refusal.reserve(problems.size());
  for (RowProblem& one : problems) refusal.push_back(std::move(one.problem));
  refusal = condensed(std::move(refusal), settings_.max_messages);
  const std::string_view advice = size() > 0 ? R"(; to price the others, set bad_rows = "skip" under [book])" : "";
  refusal.push_back({{file_}, fmt::format("bad rows: {} of {}{}", entries() - size(), entries(), advice)});
  return refusal;
}

std::vector<LeftOutRow> CsvBook::left_out() const {
  std::vector<LeftOutRow> rows;
  for (const auto& [entry, reason] : reasons_) {
    const u64 trades_before = other_trades_ + entry - rows.size();
    rows.push_back({static_cast<u64>(place(entry, "").line), trades_before, for_message(id(entry)), reason});
  }
  return rows;
}

void leave_out_or_refuse(LoadedJob& loaded, const std::vector<Problem>& problems) {
  std::vector<RowProblem> of_rows;
  std::vector<Problem> others;
  for (const Problem& problem : problems) {
    const std::optional<u32> entry = loaded.book ? loaded.book->entry_at(problem.place) : std::nullopt;
    entry ? of_rows.push_back({*entry, problem}) : others.push_back(problem);
  }
  if (!of_rows.empty()) {
    const std::size_t rows_before = loaded.book->size();
    for (Problem& problem : loaded.book->leave_out(std::move(of_rows))) others.push_back(std::move(problem));
    require(loaded.book->size() < rows_before, "a row that is left out has no further problems");
    loaded.omissions.rows = loaded.book->left_out();
  }
  if (!others.empty()) throw InputError(std::move(others));
}

}  // namespace pathfold
