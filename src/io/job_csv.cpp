#include "io/job_csv.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "input/text.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kHeaderSearchRows = 100;
constexpr std::size_t kHeaderSearchBytes = 1 << 20;

}  // namespace

const std::string* read_csv_text(Fields& table, std::string_view key, const std::string& name,
                                 const NamedFiles& files) {
  try {
    return &files(name, kMaxCsvBytes);
  } catch (const RunError& error) {
    table.problem(key, for_message(error.what()));
    return nullptr;
  }
}

DecimalMark read_decimal_mark(Fields& table) {
  if (!table.has("decimal")) return DecimalMark::unknown;
  return static_cast<DecimalMark>(table.choice_index("decimal", {"auto", "point", "comma"}));
}

std::optional<CsvStart> find_header(std::string_view text,
                                    const std::function<HeaderScore(const CsvTable&, std::size_t row)>& score_of) {
  std::optional<CsvStart> best;
  HeaderScore highest{1, 0};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvTable start(text.substr(0, kHeaderSearchBytes), delimiter, kHeaderSearchRows);
    std::optional<std::size_t> header;
    for (std::size_t row = 0; row < std::min(start.rows().size(), kHeaderSearchRows); ++row) {
      const HeaderScore score = score_of(start, row);
      if (score <= highest) continue;
      highest = score;
      header = row;
    }
    if (header) best = CsvStart{std::move(start), delimiter, *header};
  }
  return best;
}

Problem missing_header(const std::string& file, std::string_view example) {
  return {{file},
          fmt::format("has no header in its first {} rows; expected a row such as {} in a file saved as CSV UTF-8",
                      kHeaderSearchRows, example)};
}

std::optional<Problem> broken_quote(const std::string& file, const CsvTable& table) {
  const std::optional<int> line = table.broken_quote_line();
  if (!line) return std::nullopt;
  return Problem{{file, *line},
                 R"(a cell that opens with a quote does not end with one; expected a closing ", and )"
                 R"("" for each quote within the cell)"};
}

}  // namespace pathfold
