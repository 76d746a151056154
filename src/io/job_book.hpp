// The [book] table: a CSV file with a trade on each row. docs/books.md describes the format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/job.hpp"
#include "io/job_book_market.hpp"
#include "io/job_csv.hpp"
#include "io/job_reader.hpp"

namespace pathfold {

constexpr std::size_t kMaxBookRows = 2'000'000;
// In the schedules of all rows together: a short file can ask for many long ones.
constexpr u64 kMaxBookTimes = 2'000'000'000;

struct ReadBook {
  std::shared_ptr<CsvBook> book;
  BookOmissions omissions;
  std::vector<Problem> problems;  // of the book's own file
  std::size_t binomial_rows = 0;
  std::size_t simulated_rows = 0;
};

// Checks every row, unless there is no market because it is bad. The book is used only if nothing has a problem.
ReadBook read_book(Fields table, std::optional<BookMarket> market, const std::vector<Trade>& other_trades,
                   const NamedFiles& files);

}  // namespace pathfold
