#include "io/job_book.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "input/text.hpp"
#include "io/job_book_rows.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

// Nothing, if the schedules pass their limit.
std::optional<std::vector<RowProblem>> check_rows(const CsvBook& book, ReadBook& read) {
  std::vector<RowProblem> all;
  std::mutex mutex;
  std::atomic<u64> times = 0;
  for_each_run_of_rows(book.entries(), [&](std::size_t first, std::size_t end) {
    if (times > kMaxBookTimes) return;
    u64 own_times = 0;
    std::size_t binomial = 0;
    std::size_t simulated = 0;
    for (std::size_t entry = first; entry < end; ++entry) {
      std::vector<Problem> problems;
      const Trade trade = book.read(entry, problems);
      for (const Event& event : trade.contract.events) own_times += event.times.size();
      binomial += trade.lattice ? 1 : 0;
      simulated += problems.empty() && !trade.lattice ? 1 : 0;
      if (problems.empty()) continue;
      const std::scoped_lock lock(mutex);
      for (Problem& problem : problems) all.push_back({static_cast<u32>(entry), std::move(problem)});
    }
    times += own_times;
    const std::scoped_lock lock(mutex);
    read.binomial_rows += binomial;
    read.simulated_rows += simulated;
  });
  return times > kMaxBookTimes ? std::nullopt : std::optional(std::move(all));
}

void refuse_repeated_ids(const CsvBook& book, const std::vector<Trade>& other_trades,
                         std::vector<RowProblem>& problems) {
  const auto refuse = [&](u32 entry, const std::string& other) {
    problems.push_back({entry,
                        {book.place(entry, "id"), fmt::format("{} is also the id of {}; expected each id once",
                                                              in_quotes(book.id(entry)), other)}});
  };
  std::unordered_set<std::string_view> taken;
  for (const Trade& trade : other_trades) taken.insert(trade.id);
  std::vector<std::size_t> hashes(book.entries());
  for_each_run_of_rows(book.entries(), [&](std::size_t first, std::size_t end) {
    for (std::size_t entry = first; entry < end; ++entry) hashes[entry] = std::hash<std::string>()(book.id(entry));
  });
  // Open addressing: a million nodes of a hash set would take longer than all the other checks.
  constexpr u32 kFree = ~u32{0};
  std::vector<u32> slots(std::bit_ceil(2 * book.entries()), kFree);
  for (u32 entry = 0; entry < book.entries(); ++entry) {
    if (!taken.empty() && taken.contains(book.id(entry))) refuse(entry, "a [[trade]]");
    const auto is_same = [&](u32 other) { return hashes[other] == hashes[entry] && book.id(other) == book.id(entry); };
    std::size_t slot = hashes[entry] & (slots.size() - 1);
    while (slots[slot] != kFree && !is_same(slots[slot])) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == kFree) {
      slots[slot] = entry;
    } else if (!book.id(entry).empty()) {
      refuse(entry, fmt::format("line {}", book.place(slots[slot], "").line));
    }
  }
}

CsvTable split_book(const std::string& text, const std::string& file, const BookHeader& header) {
  const std::size_t most_rows = header.row + 1 + kMaxBookRows;
  CsvTable table(text, header.delimiter, most_rows);
  if (const std::optional<Problem> problem = broken_quote(file, table))
    throw InputError(problem->place, problem->message);
  if (table.rows().size() > most_rows)
    throw InputError({file}, fmt::format("expected at most {} rows; split the book", kMaxBookRows));
  return table;
}

ReadBook read_book_text(const std::string& text, const BookSettings& settings, std::optional<BookMarket> market,
                        const std::vector<Trade>& other_trades, const NamedFiles& files) {
  const std::string file = for_message(settings.file);
  BookHeader header = read_book_header(text, file, settings);
  if (!header.problems.empty()) throw InputError(std::move(header.problems));
  if (!market) return {};
  ReadBook read;
  for (const BookColumn& column : header.columns) {
    if (column.is_extra) read.omissions.columns.push_back(column.title);
  }

  const int header_line = header.line;
  CsvTable table = split_book(text, file, header);
  const auto book =
      std::make_shared<CsvBook>(file, std::move(table), std::move(header), settings, std::move(*market), other_trades,
                                [&](const std::string& name) { return files(name, kMaxJobFileBytes); });
  if (book->entries() == 0) throw InputError({file, header_line}, "has no rows below the header; expected a trade");
  std::optional<std::vector<RowProblem>> found = check_rows(*book, read);
  if (!found) throw InputError({file}, fmt::format("expected at most {} times in all schedules", kMaxBookTimes));
  refuse_repeated_ids(*book, other_trades, *found);
  read.problems = book->leave_out(std::move(*found));
  read.omissions.rows = book->left_out();
  read.book = book;
  return read;
}

}  // namespace

ReadBook read_book(Fields table, std::optional<BookMarket> market, const std::vector<Trade>& other_trades,
                   const NamedFiles& files) {
  const BookSettings settings = read_book_settings(table);
  if (!table.is_good()) return {};
  const std::string* text = read_csv_text(table, "file", settings.file, files);
  if (text == nullptr) return {};
  try {
    return read_book_text(*text, settings, std::move(market), other_trades, files);
  } catch (const InputError& error) {
    return {.problems = error.problems()};
  }
}

}  // namespace pathfold
