// What a kernel knows of one row of a book, shared by host and device.
#pragma once

#include "core/portable.hpp"

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace pathfold {

struct Row {
  double weight = 0;  // in the totals
  int constants = 0;  // offsets into the program's data
  int table = 0;
  int row_stride = 0;  // of its table; 0 if all steps are alike
  int steps = 0;
  int first_output = 0;  // or the first slot that it stores
  int first_factor = 0;
};

constexpr int kMostGroupRows = 64;

// Consecutive rows of one netting set. Their values are added in order, path by path.
struct RowGroup {
  int first_row = 0;
  int rows = 0;
  int total = 0;     // of the netting set; 0 for none
  int is_apart = 0;  // 1 if it is no part of the portfolio's value, as a Greek is not
};

// A total on one path is two integers: fine + kCoarseUnit * coarse. Most values need only the first.
constexpr int kTotalWords = 2;
constexpr double kCoarseUnit = 0x1p36;

PATHFOLD_PORTABLE bool fits_fine_word(double value, double limit) { return fabs(value) < limit / kCoarseUnit; }

// On the host `llrint` is a call into the library, which takes longer than a cheap row does.
PATHFOLD_PORTABLE i64 nearest_integer(double value) {
#ifdef __CUDACC__
  return llrint(value);
#else
  return static_cast<i64>(value + copysign(0.5, value));
#endif
}

// Calls add(word, amount) for each word that `value` changes. False if it is not finite or not below `limit`.
template <class Add>
PATHFOLD_PORTABLE bool add_to_words(double value, double scale, double limit, Add add) {
  double scaled = value * scale;
  if (!fits_fine_word(value, limit)) {
    if (!(fabs(value) < limit)) return false;
    const double coarse = rint(scaled / kCoarseUnit);
    add(1, static_cast<i64>(coarse));
    scaled -= coarse * kCoarseUnit;
  }
  add(0, nearest_integer(scaled));
  return true;
}

PATHFOLD_PORTABLE double total_of_words(i64 fine, i64 coarse) {
  return static_cast<double>(fine) + kCoarseUnit * static_cast<double>(coarse);
}

}  // namespace pathfold
