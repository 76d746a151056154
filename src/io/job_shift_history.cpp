// A CSV file of historical shifts: a scenario on each row, and a factor in each column.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "input/cell.hpp"
#include "input/csv.hpp"
#include "input/text.hpp"
#include "io/job_studies.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostHistoryProblems = 20;
constexpr std::array<std::string_view, 5> kNameTitles{"date", "scenario", "name", "day", "id"};
constexpr std::array<std::string_view, 9> kSummaryNames{"total",   "totals", "grand_total", "sum",  "mean",
                                                        "average", "min",    "max",         "stdev"};

struct HistorySettings {
  std::string file;
  DecimalMark decimal = DecimalMark::unknown;
  std::vector<std::string> ignore_columns;
};

HistorySettings read_history_settings(Fields& scenarios) {
  if (!scenarios.is_table("history")) return {scenarios.text("history")};
  Fields table = scenarios.table("history");
  HistorySettings settings{table.text("file"), read_decimal_mark(table)};
  if (table.has("ignore_columns")) settings.ignore_columns = table.texts("ignore_columns");
  table.refuse_unknown_keys();
  return settings;
}

// "spot", "vol:SPX", "correlation:SPX:NDX"
std::optional<Factor> factor_titled(std::string_view title) {
  const std::size_t colon = std::min(title.find(':'), title.size());
  const auto* kind = std::ranges::find(kShiftNames, as_key(cell_as_name(title.substr(0, colon))));
  if (kind == kShiftNames.end()) return std::nullopt;
  Factor factor{static_cast<ShiftKind>(kind - kShiftNames.begin())};
  if (colon == title.size()) return factor;
  factor.asset = cell_as_name(trimmed_cell(title.substr(colon + 1)));
  return is_label(factor.asset) && factor.kind != ShiftKind::rate ? std::optional(factor) : std::nullopt;
}

// Its factors, and its titles of any kind.
HeaderScore score_as_shift_header(const CsvTable& table, std::size_t row) {
  HeaderScore score;
  for (std::size_t i = 0; i < table.rows()[row].cells; ++i) {
    score.first += factor_titled(table.cell(row, i)) ? 1 : 0;
    score.second += table.cell(row, i).empty() ? 0 : 1;
  }
  return score;
}

class HistoryReader {
 public:
  HistoryReader(const HistorySettings& settings, std::string_view text, const CsvStart& start, ScenarioList& list)
      : settings_(settings),
        file_(for_message(settings.file)),
        delimiter_(start.delimiter),
        header_(start.header),
        table_(text, delimiter_, header_ + 1 + kMaxScenarios),
        list_(list) {}

  std::vector<Problem> read() && {
    if (const std::optional<Problem> broken = broken_quote(file_, table_)) return {*broken};
    read_titles();
    if (!problems_.empty()) return std::move(problems_);
    std::vector<std::size_t> rows;
    for (std::size_t row = header_ + 1; row < table_.rows().size(); ++row) {
      const auto repeats = [&](const Column& column) { return table_.cell(row, column.index) == title(column.index); };
      if (!std::ranges::all_of(columns_, repeats)) rows.push_back(row);
    }
    if (rows.empty()) problem(header_, "", "has no rows below the header; expected a scenario");
    find_notation(rows);
    for (std::size_t i = 0; i < rows.size() && !list_.is_full(); ++i) read_row(rows[i], i + 1);
    if (unlisted_ > 0) problems_.push_back({{file_}, fmt::format("has {} more problems", unlisted_)});
    return std::move(problems_);
  }

 private:
  struct Column {
    std::size_t index = 0;
    std::size_t factor = 0;
  };

  std::string_view title(std::size_t column) const { return table_.cell(header_, column); }
  Place place(std::size_t row, std::string_view column) const {
    return {file_, table_.rows()[row].line, 0, for_message(column)};
  }

  void problem(Problem found) {
    problems_.size() < kMostHistoryProblems ? problems_.push_back(std::move(found)) : void(++unlisted_);
  }
  void problem(std::size_t row, std::string_view column, std::string message) {
    problem({place(row, column), std::move(message)});
  }

  // A column of remarks can be no shift under a wrong title.
  bool holds_numbers(std::size_t column) const {
    for (std::size_t row = header_ + 1; row < table_.rows().size(); ++row) {
      for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
        InputNode node{.cell = table_.cell(row, column)};
        if (!node.cell.empty() && read_cell_number(node, {mark, true})) return true;
      }
    }
    return false;
  }

  void read_titles() {
    std::set<std::string> ignored;
    for (const std::string& name : settings_.ignore_columns) ignored.insert(as_key(name));
    std::set<std::string> seen;
    for (std::size_t i = 0; i < table_.rows()[header_].cells; ++i) {
      const std::string key = as_key(cell_as_name(title(i)));
      if (key.empty() || ignored.contains(key)) continue;
      std::optional<Factor> factor = factor_titled(title(i));
      if (!factor && std::ranges::count(kNameTitles, key) > 0) {
        if (!name_column_) name_column_ = i;
      } else if (!factor) {
        if (!holds_numbers(i)) continue;
        problem(
            header_, title(i),
            fmt::format(R"(unknown column; expected "date", "rate", or a shift and its asset such as "spot:SPX" or )"
                        R"("vol:SPX". To leave it out, set history = {{file = {}, ignore_columns = [{}]}})",
                        in_quotes(settings_.file), in_quotes(title(i))));
      } else if (!seen.insert(lower_case(factor->name())).second) {
        problem(header_, title(i), "is the title of two columns; expected each once");
      } else {
        factor->place = place(header_, title(i));
        columns_.push_back({i, list_.factor(*std::move(factor))});
      }
    }
    if (columns_.empty()) problem(header_, "", "ignore_columns leaves no shift; expected at least one");
    // A data frame saves its index there.
    if (!name_column_ && title(0).empty() && !table_.cell(table_.rows().size() - 1, 0).empty()) name_column_ = 0;
  }

  void find_notation(const std::vector<std::size_t>& rows) {
    NotationClues clues;
    for (const std::size_t row : rows) {
      for (const Column& column : columns_) clues.note_number(table_.cell(row, column.index));
    }
    notation_ =
        settings_.decimal == DecimalMark::unknown ? clues.notation(delimiter_) : Notation{settings_.decimal, true};
  }

  bool is_too_wide(std::size_t row) const {
    for (std::size_t i = table_.rows()[header_].cells; i < table_.rows()[row].cells; ++i) {
      if (!table_.cell(row, i).empty()) return true;
    }
    return false;
  }

  std::optional<double> read_shift(std::size_t row, const Column& column) {
    const std::string_view cell = table_.cell(row, column.index);
    const std::optional<double> size = cell.empty() ? std::nullopt : as_number(read_cell(cell, notation_));
    std::string complaint = "is blank; expected a number, which may be 0";
    if (size && std::isfinite(*size)) {
      complaint = complaint_about_shift(list_.factor_at(column.factor).kind, *size);
    } else if (!cell.empty()) {
      complaint = "expected a number, found " + describe(read_cell(cell, notation_));
    }
    if (complaint.empty()) return size;
    problem(row, title(column.index), std::move(complaint));
    return std::nullopt;
  }

  void read_row(std::size_t row, std::size_t number) {
    if (is_too_wide(row)) {
      return problem(row, "",
                     fmt::format("has more cells than the header; expected quotes around each cell that holds "
                                 "the delimiter {}",
                                 in_quotes({&delimiter_, 1})));
    }
    const std::string name = name_column_ ? cell_as_name(table_.cell(row, *name_column_)) : std::to_string(number);
    if (name.empty()) return problem(row, title(*name_column_), "is blank; expected the date or name of a scenario");
    if (!is_label(name)) return problem(row, title(*name_column_), fmt::format("expected a name of {}", kLabelRule));
    if (std::ranges::count(kSummaryNames, as_key(name)) > 0)
      return problem(
          row, title(*name_column_),
          fmt::format("{} looks like a summary of the other rows; expected only scenarios", in_quotes(name)));
    ScenarioList::Shifts shifts;
    for (const Column& column : columns_) {
      if (const std::optional<double> size = read_shift(row, column)) shifts.emplace_back(column.factor, *size);
    }
    if (std::optional<Problem> found =
            list_.add({name, std::string(kHistorical), "", place(row, "")}, std::move(shifts)))
      problem(*std::move(found));
  }

  const HistorySettings& settings_;
  std::string file_;
  char delimiter_;
  std::size_t header_;  // its row
  CsvTable table_;
  ScenarioList& list_;
  std::vector<Column> columns_;
  std::optional<std::size_t> name_column_;
  Notation notation_;
  std::vector<Problem> problems_;
  std::size_t unlisted_ = 0;
};

}  // namespace

void read_shift_history(Fields& scenarios, const NamedFiles& files, ScenarioList& list) {
  const HistorySettings settings = read_history_settings(scenarios);
  if (!scenarios.is_good("history")) return;
  const std::string* text = read_csv_text(scenarios, "history", settings.file, files);
  if (text == nullptr) return;
  const std::optional<CsvStart> start = find_header(*text, score_as_shift_header);
  if (!start) return scenarios.problem(missing_header(for_message(settings.file), "date,spot:SPX,vol:SPX,rate"));
  for (Problem& problem : HistoryReader(settings, *text, *start, list).read()) scenarios.problem(std::move(problem));
}

}  // namespace pathfold
