// What a kernel knows of one row of a book, shared by host and device.
#pragma once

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
  int total = 0;  // of the netting set; 0 for none
};

}  // namespace pathfold
