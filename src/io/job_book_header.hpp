// Finds a book's header row, and what each of its columns means.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/errors.hpp"
#include "io/job_book_settings.hpp"

namespace pathfold {

struct BookColumn {
  std::size_t index = 0;
  std::string title;  // as written
  std::string key;
  std::string inner_key;  // the `x` of parameters.x
  bool is_extra = false;  // no key of any product
};

struct BookHeader {
  char delimiter = ',';
  std::size_t row = 0;  // among the rows that are not blank
  int line = 0;
  std::vector<BookColumn> columns;  // apart from untitled and ignored ones
  std::vector<Problem> problems;

  const BookColumn* find(std::string_view key) const;
};

// `file` names the text in messages.
BookHeader read_book_header(std::string_view text, const std::string& file, const BookSettings& settings);

}  // namespace pathfold
