// A book as the text of its cells, from which each trade is read when it is asked for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/csv.hpp"
#include "input/document.hpp"
#include "io/job_book_header.hpp"
#include "io/job_book_market.hpp"
#include "io/job_reader.hpp"

namespace pathfold {

struct RowProblem {
  u32 entry = 0;
  Problem problem;
};

// "Entries" are the table's rows below the header that hold a trade, good or bad. The book's rows are the good ones.
class CsvBook : public Book {
 public:
  // `read_file` is called only here, for the scripts that rows name.
  CsvBook(std::string file, CsvTable table, BookHeader header, const BookSettings& settings, BookMarket market,
          const std::vector<Trade>& other_trades, const FileReader& read_file);

  std::size_t size() const override { return kept_.size(); }
  Trade trade(std::size_t row) const override;

  std::size_t entries() const { return entries_.size(); }
  // The trade is good only if `problems` stays empty. Any number of threads may call it at once.
  Trade read(std::size_t entry, std::vector<Problem>& problems) const;
  // Without a column of ids, the entries are numbered from 1.
  std::string id(std::size_t entry) const;
  Place place(std::size_t entry, std::string_view key) const;
  // The entry that a place in the file belongs to.
  std::optional<u32> entry_at(const Place& place) const;

  // Drops the entries that have problems, and records why. Returns what to tell the user if that refuses the job.
  std::vector<Problem> leave_out(std::vector<RowProblem> problems);
  std::vector<LeftOutRow> left_out() const;

 private:
  struct ScriptFile {
    std::string text;
    std::string failure;
  };

  std::string_view cell(std::size_t entry, const BookColumn* column) const;
  void find_entries();
  void find_notation();
  void read_script_files(const FileReader& read_file);
  void find_netting_sets(const std::vector<Trade>& other_trades);
  std::string text_of(const BookColumn& column, std::string_view cell) const;
  InputNode table_of(std::size_t entry) const;
  void check_cells(std::size_t entry, Fields& row, const Trade& trade) const;

  std::string file_;
  BookSettings settings_;
  std::size_t other_trades_;
  CsvTable table_;
  BookHeader header_;
  RowMarkets markets_;
  const BookColumn* id_;
  Notation notation_;
  std::size_t width_ = 0;
  std::vector<bool> holds_text_;        // by column of the header
  std::vector<u32> entries_;            // rows of the table
  std::vector<u32> kept_;               // entries
  std::map<u32, std::string> reasons_;  // of the other entries
  std::map<std::string, ScriptFile, std::less<>> scripts_;
  std::unordered_map<std::string_view, std::string> netting_sets_;  // from each spelling to the first
};

// Calls work(first, end) for runs of the numbers below `count`, on all cores.
void for_each_run_of_rows(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work);

}  // namespace pathfold
