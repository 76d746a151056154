#include "io/job_book_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "io/job_book_market.hpp"
#include "io/job_csv.hpp"
#include "io/job_tables.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMaxBookColumns = 1000;

using KeySet = std::set<std::string, std::less<>>;

// What desks call our keys. To take such a column would be a guess, and to ignore it could give a wrong price.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kOtherTitles{{
    {"quantity", " qty position units contracts lots size amount nominal "},
    {"vol", " volatility sigma iv implied_vol implied_volatility "},
    {"spot", " s0 underlying_price stock_price "},
    {"rate", " r interest interest_rate risk_free risk_free_rate "},
    {"dividend_yield", " q div div_yield dividend dividends yield "},
    {"asset", " underlying ticker symbol "},
    {"exercise", " style american is_american exercise_style "},
    {"id", " trade_id tradeid "},
    {"netting_set", " netting "},
    {"maturity", " expiry expiration expiry_date expiration_date "},
    {"type", " product product_type trade_type "},
}};
// Keys of [market] and [asset] that a row cannot set.
constexpr std::string_view kJobOnlyKeys =
    " model correlation valuation_date day_count v0 kappa xi jump_intensity jump_mean jump_vol ";
// Columns that would turn a position round or scale it.
constexpr std::string_view kPositionTitles =
    " side direction buy_sell buysell buy/sell b/s long_short longshort long/short sign multiplier contract_size "
    "contract_multiplier lot_size ";

bool lists_word(std::string_view words, const std::string& word) {
  return words.find(" " + word + " ") != std::string_view::npos;
}

// Asks the readers themselves, so that a new product's keys are columns too.
KeySet book_keys() {
  KeySet keys(kRowMarketKeys.begin(), kRowMarketKeys.end());
  const std::vector<AssetName> assets(1);
  for (const ProductKind& kind : product_kinds()) {
    Document document(InputNode{InputNode::Table{{"type", InputNode{std::string(kind.name)}}}});
    Fields fields = document.fields();
    read_trade(fields, assets);
    for (std::string& key : document.asked_keys()) keys.insert(std::move(key));
  }
  return keys;
}

BookColumn column_titled(std::string_view title, const BookSettings& settings, const KeySet& keys) {
  const std::string name = as_key(title);
  const auto named = std::ranges::find_if(settings.columns, [&](const auto& one) { return as_key(one.title) == name; });
  const std::string_view meant = named != settings.columns.end() ? named->key : title;
  const std::size_t dot = std::min(meant.find('.'), meant.size());
  BookColumn column{.title = std::string(title), .key = as_key(meant.substr(0, dot))};
  // NettingSet
  for (const std::string& key : keys) {
    std::string joined = key;
    std::erase(joined, '_');
    if (joined == column.key) column.key = key;
  }
  column.is_extra = !keys.contains(column.key);
  if (column.is_extra) column.key = as_key(meant);
  if (!column.is_extra && dot < meant.size()) column.inner_key = trimmed(meant.substr(dot + 1));
  return column;
}

std::size_t keys_in_row(const CsvTable& table, std::size_t row, const BookSettings& settings, const KeySet& keys) {
  KeySet found;
  for (std::size_t i = 0; i < std::min<std::size_t>(table.rows()[row].cells, kMaxBookColumns); ++i) {
    const std::string_view title = table.cell(row, i);
    if (title.empty() || (is_digit(title.front()) && settings.columns.empty())) continue;
    if (BookColumn column = column_titled(title, settings, keys); !column.is_extra) found.insert(column.key);
  }
  return found.size();
}

// Stricter than nearest_name, as a book has many harmless columns: "trader" is not "rate".
bool resembles_key(const std::string& name, std::string_view key) {
  const auto* other = std::ranges::find(kOtherTitles, key, [](const auto& entry) { return entry.first; });
  if (other != kOtherTitles.end() && lists_word(other->second, name.substr(0, name.find("_(")))) return true;
  // "vol (%)", "strike price"
  if (name.size() > key.size() && name.starts_with(key) && (name[key.size()] < 'a' || name[key.size()] > 'z'))
    return true;
  const std::size_t length = std::max(name.size(), key.size());
  const std::size_t slips = length >= 8 ? 2 : length >= 6 || (length >= 3 && name.front() == key.front()) ? 1 : 0;
  return length - std::min(name.size(), key.size()) <= slips && edit_distance(name, key) <= slips;
}

// What is wrong with a column that is no key, if anything.
std::string doubt_about_extra(const BookColumn& column, const BookHeader& header, const KeySet& keys) {
  const std::string ignore = fmt::format("ignore_columns = [{}]", in_quotes(column.title));
  if (lists_word(kJobOnlyKeys, column.key))
    return fmt::format("a row cannot set this; expected it in the job file, and {} under [book]", ignore);
  if (lists_word(kPositionTitles, column.key)) {
    return fmt::format(
        "this column is not read; expected the whole position in \"quantity\", negative if sold, and {} under [book]",
        ignore);
  }
  for (const std::string& key : keys) {
    // A script's table of dates would catch every column of dates.
    if (key == "dates" || header.find(key) != nullptr || !resembles_key(column.key, key)) continue;
    return fmt::format("unknown column; did you mean {}? Under [book], set columns.{} = {} if so, or else {}",
                       in_quotes(key), key, in_quotes(column.title), ignore);
  }
  return "";
}

void check_columns(BookHeader& header, const std::string& file, const BookSettings& settings, const KeySet& keys) {
  const auto problem = [&](std::string_view title, std::string message) {
    header.problems.push_back({{file, header.line, 0, for_message(title)}, std::move(message)});
  };
  for (const BookColumn& column : header.columns) {
    const auto same = std::ranges::find_if(header.columns, [&](const BookColumn& other) {
      return other.key == column.key &&
             (other.inner_key == column.inner_key || other.inner_key.empty() || column.inner_key.empty());
    });
    if (column.is_extra) {
      if (std::string doubt = doubt_about_extra(column, header, keys); !doubt.empty())
        problem(column.title, std::move(doubt));
    } else if (same->index != column.index) {
      problem(column.title, fmt::format("columns {} and {} both give {}; expected each key once", same->index + 1,
                                        column.index + 1, in_quotes(column.key)));
    }
  }
  const std::vector<std::string_view> known(keys.begin(), keys.end());
  for (const auto& [key, title] : settings.columns) {
    const std::string name = as_key(title);
    const auto column = std::ranges::find(header.columns, name, [](const auto& one) { return as_key(one.title); });
    if (column == header.columns.end()) {
      problem("", fmt::format("has no column {}, which book.columns names", in_quotes(title)));
    } else if (column->is_extra) {
      problem(title,
              fmt::format("book.columns gives it the unknown key {}; {}", in_quotes(key), suggest_name(key, known)));
    }
  }
  if (header.find("type") == nullptr && header.problems.empty()) {
    problem("", R"(has no column "type"; expected one with each row's product, such as vanilla, or its title in )"
                "columns.type under [book]");
  }
}

}  // namespace

const BookColumn* BookHeader::find(std::string_view key) const {
  const auto column = std::ranges::find(columns, key, &BookColumn::key);
  return column == columns.end() ? nullptr : &*column;
}

BookHeader read_book_header(std::string_view text, const std::string& file, const BookSettings& settings) {
  const KeySet keys = book_keys();
  const std::optional<CsvStart> start = find_header(text, [&](const CsvTable& table, std::size_t row) {
    return HeaderScore(keys_in_row(table, row, settings, keys), 0);
  });
  if (!start) return {.problems = {missing_header(file, "id,type,option,strike,maturity")}};
  BookHeader header{start->delimiter, start->header, start->table.rows()[start->header].line};
  const std::size_t width = start->table.rows()[header.row].cells;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string_view title = start->table.cell(header.row, i);
    if (title.empty() || std::ranges::count(settings.ignore_columns, as_key(title), as_key) > 0) continue;
    if (header.columns.size() == kMaxBookColumns)
      return {.problems = {{{file, header.line}, fmt::format("expected at most {} columns", kMaxBookColumns)}}};
    header.columns.push_back(column_titled(title, settings, keys));
    header.columns.back().index = i;
  }
  check_columns(header, file, settings, keys);
  return header;
}

}  // namespace pathfold
