// The cells of a CSV text. libcsv splits them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/portable.hpp"

namespace pathfold {

// Offsets into the text have 32 bits.
constexpr std::size_t kMaxCsvBytes = std::size_t{1} << 29;

// Cells are trimmed, and rows with only blank cells are left out.
class CsvTable {
 public:
  struct Row {
    u32 first_cell = 0;
    u32 cells = 0;
    int line = 0;    // where it starts in the text
    int number = 0;  // as a spreadsheet shows it; less than `line` after a cell with line breaks
  };

  CsvTable() = default;
  // Stops soon after `most_rows` rows, or at a quoted cell that does not end properly.
  CsvTable(std::string_view text, char delimiter, std::size_t most_rows);

  const std::vector<Row>& rows() const { return rows_; }
  // Blank beyond the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const {
    if (column >= rows_[row].cells) return {};
    const u32* start = &starts_[rows_[row].first_cell + column];
    return {text_.data() + start[0], start[1] - start[0]};
  }
  // The line on which such a cell starts.
  std::optional<int> broken_quote_line() const { return broken_quote_line_; }

 private:
  struct Splitter;

  std::string text_;            // of all cells, end to end
  std::vector<u32> starts_{0};  // of each cell, and the end of the last
  std::vector<Row> rows_;
  std::optional<int> broken_quote_line_;
};

// Without the spaces, no-break spaces and line ends around it.
std::string_view trimmed_cell(std::string_view text);
// A cell that holds a name, with one plain space for each run of those within it.
std::string cell_as_name(std::string_view cell);

}  // namespace pathfold
