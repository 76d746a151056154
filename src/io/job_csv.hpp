// What a job's CSV files share: a book, and a history of shifts.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "input/cell.hpp"
#include "input/csv.hpp"
#include "input/fields.hpp"

namespace pathfold {

// The text of a file that the job names, which stays valid while the job is read. Throws RunError if there is none.
using NamedFiles = std::function<const std::string&(const std::string& name, std::size_t most_bytes)>;

// The CSV file `name`, which `key` gives. Null, with a problem of that key, if it cannot be read.
const std::string* read_csv_text(Fields& table, std::string_view key, const std::string& name, const NamedFiles& files);
// The key `decimal`.
DecimalMark read_decimal_mark(Fields& table);

// The first rows of a file, up to its header and beyond.
struct CsvStart {
  CsvTable table;
  char delimiter = ',';
  std::size_t header = 0;  // among the rows that are not blank
};

// How many titles of a row are known, and a count that breaks ties.
using HeaderScore = std::pair<std::size_t, std::size_t>;

// The first row with the highest score above {1, 0}, under any delimiter. Titles and notes may come before it.
std::optional<CsvStart> find_header(std::string_view text,
                                    const std::function<HeaderScore(const CsvTable&, std::size_t row)>& score_of);
// `file` names the text in these two. `example` is a header.
Problem missing_header(const std::string& file, std::string_view example);
std::optional<Problem> broken_quote(const std::string& file, const CsvTable& table);

}  // namespace pathfold
