// Numbers, users' text and tables as people read them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/portable.hpp"
#include "core/precision.hpp"
#include "core/printable.hpp"

namespace pathfold {

// "1,048,576"
std::string grouped(u64 count);
// "1 path", "1,000 paths"
std::string counted(u64 count, std::string_view noun);
// "0.042 s", "12 s", "3 min 20 s", "2 h 05 min"
std::string duration_text(double seconds);

// Calls add(item, text) for the items below `count`, on all cores, and appends what they add in order.
void append_each(std::string& text, std::size_t count, const std::function<void(std::size_t, std::string&)>& add);

// Shows an estimate only as far as its error supports: two digits of the error, and values to the same place.
class Rounding {
 public:
  Rounding(double value, double std_error, Precision precision);
  // "n/a" for NaN.
  std::string operator()(double number) const;

 private:
  double std_error_;
  int place_ = 0;  // the power of ten of the last digit
};

class TextTable {
 public:
  enum class Align { left, right };
  struct Column {
    std::string title;
    Align align = Align::left;
  };

  explicit TextTable(const std::vector<Column>& columns);
  // The cells are made printable.
  void add_row(const std::vector<std::string>& cells);
  bool has_rows() const { return cells_.size() > aligns_.size(); }
  std::string text() const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::size_t> widths_;
  std::vector<std::string> cells_;  // row by row, the titles first
};

}  // namespace pathfold
