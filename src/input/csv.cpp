#include "input/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <new>

#include "core/errors.hpp"
#include "core/large_arrays.hpp"
#include "input/text.hpp"

namespace pathfold {

namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

}  // namespace

std::string_view trimmed_cell(std::string_view text) {
  while (!text.empty()) {
    if (is_blank(text.front())) {
      text.remove_prefix(1);
    } else if (is_blank(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string cell_as_name(std::string_view cell) {
  std::string name;
  while (!cell.empty()) {
    const bool is_gap = is_blank(cell.front()) || cell.starts_with(kNoBreakSpace);
    name += is_gap ? ' ' : cell.front();
    cell = is_gap ? trimmed_cell(cell) : cell.substr(1);
  }
  return name;
}

struct CsvTable::Splitter {
  // Only strict parsing notices a missing closing quote, which would swallow the rows up to the next quote.
  static constexpr unsigned char kStrict = CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI;

  Splitter(CsvTable& filled, char delimiter) : table(filled) {
    csv_init(&parser, kStrict);
    csv_set_delim(&parser, delimiter);
    csv_set_blk_size(&parser, 1 << 16);
  }
  Splitter(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser); }

  static void end_cell(void* bytes, std::size_t size, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    const std::string_view cell(static_cast<const char*>(bytes), size);
    for (std::size_t i = 0; i < size; ++i) {
      if (cell[i] == '\r' || (cell[i] == '\n' && (i == 0 || cell[i - 1] != '\r'))) ++splitter.line;
    }
    splitter.table.text_ += trimmed_cell(cell);
    splitter.table.starts_.push_back(static_cast<u32>(splitter.table.text_.size()));
    ++splitter.row.cells;
  }

  static void end_row(int mark, void* self) {
    Splitter& splitter = *static_cast<Splitter*>(self);
    Row& row = splitter.row;
    const bool completes_crlf = mark == '\n' && splitter.last_mark == '\r' && row.cells == 0;
    splitter.last_mark = mark;
    if (completes_crlf) return;
    std::vector<u32>& starts = splitter.table.starts_;
    starts[row.first_cell] == starts.back() ? starts.resize(row.first_cell + 1) : splitter.table.rows_.push_back(row);
    row = {.first_cell = static_cast<u32>(starts.size() - 1), .line = ++splitter.line, .number = row.number + 1};
  }

  // False at a quoted cell that does not end properly.
  bool split(std::string_view text) {
    while (true) {
      text.remove_prefix(csv_parse(&parser, text.data(), text.size(), end_cell, end_row, this));
      if (text.empty()) return true;
      if (csv_error(&parser) != CSV_EPARSE) throw std::bad_alloc();
      if (parser.quoted != 0) return false;
      // A quote within an unquoted cell is just a character.
      csv_set_opts(&parser, CSV_REPALL_NL);
      text.remove_prefix(csv_parse(&parser, text.data(), 1, end_cell, end_row, this));
      csv_set_opts(&parser, kStrict);
    }
  }

  bool finish() { return csv_fini(&parser, end_cell, end_row, this) == 0; }

  CsvTable& table;
  csv_parser parser{};
  Row row{.line = 1, .number = 1};
  int line = 1;
  int last_mark = 0;
};

CsvTable::CsvTable(std::string_view text, char delimiter, std::size_t most_rows) {
  constexpr std::size_t kBlock = 1 << 14;
  require(text.size() <= kMaxCsvBytes, "a CSV text is within its limit");
  text = without_byte_order_mark(text);
  // A text may hold nothing but delimiters or line ends, so the room made at once is no more than its own size.
  constexpr std::size_t kTypicalCellBytes = 4;
  const std::size_t lines = std::ranges::count(text, '\n') + 1;
  const std::size_t cells = std::ranges::count(text, delimiter) + lines;
  reserve_large(text_, text.size());
  reserve_large(starts_, std::min(cells + 1, text.size() / kTypicalCellBytes));
  reserve_large(rows_, std::min({lines, most_rows, text.size() / sizeof(Row)}));

  Splitter splitter(*this, delimiter);
  bool is_sound = true;
  for (std::size_t done = 0; is_sound && done < text.size(); done += kBlock) {
    if (rows_.size() > most_rows) return;
    is_sound = splitter.split(text.substr(done, kBlock));
  }
  if (!is_sound || !splitter.finish()) broken_quote_line_ = splitter.line;
}

}  // namespace pathfold
