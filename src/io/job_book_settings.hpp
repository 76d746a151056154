// The keys of the [book] table.
#pragma once

#include <string>
#include <vector>

#include "input/cell.hpp"
#include "input/fields.hpp"

namespace pathfold {

struct BookSettings {
  struct NamedColumn {
    std::string key;
    std::string title;
  };

  std::string file;
  DecimalMark decimal = DecimalMark::unknown;
  DateOrder date_order = DateOrder::unknown;
  std::vector<NamedColumn> columns;
  std::vector<std::string> ignore_columns;
  bool skips_bad_rows = false;
  u64 max_messages = 0;
};

BookSettings read_book_settings(Fields& table);

}  // namespace pathfold
