#include "io/job_book_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/threads.hpp"
#include "input/text.hpp"

namespace pathfold {
namespace {

// Their cells are names, however much they look like numbers or dates.
constexpr std::array<std::string_view, 6> kTextKeys{"id", "asset", "assets", "netting_set", "script", "script_file"};

// What people type where a key does not apply. Where it does apply, this is no value, and never the default.
bool is_placeholder(std::string_view cell) {
  constexpr std::array<std::string_view, 9> kWords{"-", "--", "\u2013", "n/a", "#n/a", "na", "nan", "null", "none"};
  return cell.size() <= 4 && !is_digit(cell.front()) && std::ranges::count(kWords, lower_case(cell)) > 0;
}

}  // namespace

void for_each_run_of_rows(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t kRun = 512;
  for_each_run(count, kRun, work);
}

CsvBook::CsvBook(std::string file, CsvTable table, BookHeader header, const BookSettings& settings, BookMarket market,
                 const std::vector<Trade>& other_trades, const FileReader& read_file)
    : file_(std::move(file)),
      settings_(settings),
      other_trades_(other_trades.size()),
      table_(std::move(table)),
      header_(std::move(header)),
      markets_(std::move(market)),
      id_(header_.find("id")) {
  for (const BookColumn& column : header_.columns) holds_text_.push_back(std::ranges::count(kTextKeys, column.key) > 0);
  find_entries();
  find_notation();
  read_script_files(read_file);
  find_netting_sets(other_trades);
}

std::string_view CsvBook::cell(std::size_t entry, const BookColumn* column) const {
  return column == nullptr ? std::string_view() : table_.cell(entries_[entry], column->index);
}

void CsvBook::find_entries() {
  std::map<std::size_t, std::size_t> rows_by_width;
  for (std::size_t row = header_.row + 1; row < table_.rows().size(); ++row) {
    const auto has_value = [&](const BookColumn& column) {
      return !column.is_extra && !table_.cell(row, column.index).empty();
    };
    const auto repeats_title = [&](const BookColumn& column) { return table_.cell(row, column.index) == column.title; };
    if (std::ranges::none_of(header_.columns, has_value) || std::ranges::all_of(header_.columns, repeats_title))
      continue;
    kept_.push_back(static_cast<u32>(entries_.size()));
    entries_.push_back(static_cast<u32>(row));
    ++rows_by_width[table_.rows()[row].cells];
  }
  // Some programs end each row, but not the header, with a delimiter.
  width_ = table_.rows()[header_.row].cells;
  if (2 * rows_by_width[width_ + 1] > entries_.size() && entries_.size() > 1) ++width_;
}

void CsvBook::find_notation() {
  NotationClues clues;
  std::mutex mutex;
  for_each_run_of_rows(entries(), [&](std::size_t first, std::size_t end) {
    NotationClues own;
    for (std::size_t entry = first; entry < end; ++entry) {
      for (std::size_t i = 0; i < header_.columns.size(); ++i) {
        if (holds_text_[i] || header_.columns[i].is_extra) continue;
        own.note_number(cell(entry, &header_.columns[i]));
        own.note_date(cell(entry, &header_.columns[i]));
      }
    }
    const std::scoped_lock lock(mutex);
    clues += own;
  });
  notation_ = clues.notation(header_.delimiter);
  if (settings_.decimal != DecimalMark::unknown) notation_ = {settings_.decimal, true, notation_.date_order};
  if (settings_.date_order != DateOrder::unknown) notation_.date_order = settings_.date_order;
}

void CsvBook::read_script_files(const FileReader& read_file) {
  const BookColumn* column = header_.find("script_file");
  for (std::size_t entry = 0; column != nullptr && entry < entries(); ++entry) {
    const std::string_view name = cell(entry, column);
    if (name.empty() || scripts_.contains(name)) continue;
    ScriptFile& script = scripts_[std::string(name)];
    try {
      script.text = read_file(std::string(name));
    } catch (const RunError& error) {
      script.failure = error.what();
    }
  }
}

// As in a spreadsheet's own totals, letter case does not tell two names apart.
void CsvBook::find_netting_sets(const std::vector<Trade>& other_trades) {
  const BookColumn* column = header_.find("netting_set");
  std::unordered_map<std::string, std::string> first_spelling;
  for (const Trade& trade : other_trades) first_spelling.emplace(lower_case(trade.netting_set), trade.netting_set);
  for (std::size_t entry = 0; column != nullptr && entry < entries(); ++entry) {
    const std::string_view written = cell(entry, column);
    if (netting_sets_.contains(written)) continue;
    const std::string name = cell_as_name(written);
    netting_sets_[written] = first_spelling.emplace(lower_case(name), name).first->second;
  }
}

std::string CsvBook::id(std::size_t entry) const {
  return id_ != nullptr ? cell_as_name(cell(entry, id_)) : std::to_string(entry + 1);
}

Place CsvBook::place(std::size_t entry, std::string_view key) const {
  const CsvTable::Row& row = table_.rows()[entries_[entry]];
  if (row.number == row.line) return {file_, row.line, 0, std::string(key)};
  return {file_, row.line, 0, fmt::format("row {}{}{}", row.number, key.empty() ? "" : ", ", key)};
}

std::string CsvBook::text_of(const BookColumn& column, std::string_view cell) const {
  using namespace std::string_view_literals;
  if (column.key == "netting_set"sv) return netting_sets_.at(cell);
  return column.key == "id"sv || column.key == "asset"sv ? cell_as_name(cell) : std::string(cell);
}

InputNode CsvBook::table_of(std::size_t entry) const {
  InputNode::Table members;
  members.reserve(header_.columns.size() + 1);
  if (id_ == nullptr) members.push_back({"id", {id(entry)}});
  for (std::size_t i = 0; i < header_.columns.size(); ++i) {
    const BookColumn& column = header_.columns[i];
    const std::string_view text = cell(entry, &column);
    if (text.empty()) continue;
    InputNode node =
        holds_text_[i] ? InputNode{.value = text_of(column, text), .cell = text} : read_cell(text, notation_);
    if (column.inner_key.empty()) {
      members.push_back({column.key, std::move(node)});
      continue;
    }
    if (is_placeholder(text)) continue;
    auto outer = std::ranges::find(members, column.key, &InputNode::Member::key);
    if (outer == members.end()) outer = members.insert(outer, {column.key, {.cell = text}});
    outer->node.as<InputNode::Table>()->push_back({column.inner_key, std::move(node)});
  }
  return {std::move(members)};
}

// What the product's reader cannot know about a row.
void CsvBook::check_cells(std::size_t entry, Fields& row, const Trade& trade) const {
  for (const BookColumn& column : header_.columns) {
    const std::string_view text = cell(entry, &column);
    if (text.empty() || !column.inner_key.empty()) continue;
    if (column.is_extra || is_placeholder(text)) row.has(column.key);
    if (text.back() != '%') continue;
    // Desks quote levels in percent of the spot, and 100% would be read as 1.
    const bool is_level = column.key == "strike" || column.key == "barrier" || column.key == "lower" ||
                          column.key == "upper" || column.key == "spot";
    const bool is_relative = column.key == "strike" && (trade.type == "autocall" || trade.type == "variance_swap");
    if (is_level && !is_relative)
      row.problem(column.key, fmt::format("expected a price, not a percentage, found {}", in_quotes(text)));
  }
  trade.type.empty() ? row.refuse_misspelt_keys() : row.refuse_unknown_keys();
}

Trade CsvBook::read(std::size_t entry, std::vector<Problem>& problems) const {
  const std::size_t cells = table_.rows()[entries_[entry]].cells;
  const std::size_t titles = table_.rows()[header_.row].cells;
  if (cells > width_ || (cells > titles && !table_.cell(entries_[entry], titles).empty())) {
    problems.push_back({place(entry, ""), fmt::format("has {} cells, but the header has {}; expected quotes around "
                                                      "each cell that holds the delimiter {}",
                                                      cells, titles, in_quotes({&header_.delimiter, 1}))});
    return {};
  }
  Document document(table_of(entry), {}, [this](const std::string& name) {
    const auto script = scripts_.find(name);
    if (script == scripts_.end()) throw RunError("only the column script_file can name a file");
    if (!script->second.failure.empty()) throw RunError(script->second.failure);
    return script->second.text;
  });
  document.borrow_clock(markets_.clock());
  Fields row = document.fields();
  Trade trade = markets_.read(row);
  check_cells(entry, row, trade);
  trade.place = place(entry, "");
  if (row.is_good()) {
    if (!trade.own_market) return trade;
    for (Asset& asset : trade.own_market->assets) {
      if (asset.underlying.place.file.empty()) asset.underlying.place = trade.place;
    }
    return trade;
  }
  for (Problem& problem : document.problems()) {
    // One that lies in a script file or the job file keeps that place too.
    const bool is_elsewhere = !problem.place.file.empty();
    problems.push_back(is_elsewhere ? Problem{place(entry, ""), describe(problem)}
                                    : Problem{place(entry, problem.place.key), std::move(problem.message)});
  }
  require(!problems.empty(), "a bad row has a problem");
  return trade;
}

Trade CsvBook::trade(std::size_t row) const {
  std::vector<Problem> problems;
  Trade trade = read(kept_.at(row), problems);
  require(problems.empty(), "a book keeps only good rows");
  return trade;
}

}  // namespace pathfold
