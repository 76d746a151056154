// Sorts programs by the code that they lower to, and keeps their data as rows.
#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "exec/rows.hpp"
#include "program/lowering.hpp"

namespace pathfold {

// Rows of one kernel, in the order in which they were added.
struct RowList {
  Kernel kernel;
  std::vector<Row> rows;
  std::vector<int> trades;  // whose each row is; -1 for one that only serves others
};

class RowCatalogue {
 public:
  struct Structure {
    explicit Structure(const Program& program);

    Lowering lowering;
    std::string code;  // programs that differ only in what was hoisted have the same
  };

  struct Lowered {
    const Structure* structure = nullptr;
    int steps = 0;
    Tables tables;
  };

  // The data goes into `program`.
  RowCatalogue(RowProgram& program, Place place) : program_(program), place_(std::move(place)) {}

  // Any number of threads may call this one at once.
  Lowered lower(const Program& program);
  // Fills in the row's data. Throws InputError once the book's data is past its limit.
  void add(const Lowered& lowered, Row row, int trade);
  // Those added since the last call.
  std::vector<RowList> take_lists();

 private:
  int table_offset(std::span<const double> table, std::size_t row_size);

  RowProgram& program_;
  Place place_;
  std::shared_mutex structures_lock_;
  std::unordered_map<std::string, std::unique_ptr<const Structure>> structures_;
  std::unordered_map<const Structure*, std::size_t> list_of_structure_;
  std::unordered_map<std::string, std::size_t> list_of_code_;
  std::vector<RowList> lists_;
  std::unordered_map<std::string, int> known_tables_;                            // by their digest
  std::unordered_map<std::string, std::pair<int, std::size_t>> longest_tables_;  // offset and size, by their first row
};

}  // namespace pathfold
