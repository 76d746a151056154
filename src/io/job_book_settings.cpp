#include "io/job_book_settings.hpp"

#include "io/job_csv.hpp"

namespace pathfold {

BookSettings read_book_settings(Fields& table) {
  constexpr u64 kDefaultMessages = 100;
  if (!table.has("file")) table.missing("file", R"(the name of a CSV file, such as "book.csv")");
  BookSettings settings{.file = table.text("file")};
  settings.decimal = read_decimal_mark(table);
  settings.date_order = static_cast<DateOrder>(
      table.has("date_order") ? table.choice_index("date_order", {"auto", "dmy", "mdy", "ymd"}) : 0);
  if (table.has("columns")) {
    Fields columns = table.table("columns");
    for (const std::string& key : columns.keys()) settings.columns.push_back({key, columns.text(key)});
  }
  if (table.has("ignore_columns")) settings.ignore_columns = table.texts("ignore_columns");
  settings.skips_bad_rows = table.choice("bad_rows", {"refuse", "skip"}, "refuse") == "skip";
  settings.max_messages = table.whole("max_messages", 0, 1'000'000'000, kDefaultMessages);
  table.refuse_unknown_keys();
  return settings;
}

}  // namespace pathfold
