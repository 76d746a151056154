#include "book/row_catalogue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/bytes.hpp"
#include "core/digest.hpp"

namespace pathfold {
namespace {

constexpr std::size_t kMostBookNumbers = std::size_t{1} << 27;

// Equal steps in a flat market give rows that differ only by the rounding of their times.
bool has_equal_rows(std::span<const double> table, std::size_t row_size) {
  for (std::size_t i = row_size; i < table.size(); ++i) {
    const double first = table[i % row_size];
    if (table[i] != first && !(std::abs(table[i] - first) <= 1e-12 * std::abs(first))) return false;
  }
  return true;
}

bool reads_buffer(const Kernel& kernel) { return std::ranges::count(kernel.step, Op::read, &Node::op) > 0; }

}  // namespace

RowCatalogue::Structure::Structure(const Program& program) : lowering(program) {
  Kernel kernel = lowering.kernel();
  kernel.steps = 0;
  code = listing(kernel) + pack(kernel.state_widths, kernel.outputs, kernel.row_size, kernel.constants.size());
}

RowCatalogue::Lowered RowCatalogue::lower(const Program& program) {
  std::string key = structure_of(program);
  const Structure* structure = nullptr;
  {
    const std::shared_lock reading(structures_lock_);
    if (const auto known = structures_.find(key); known != structures_.end()) structure = known->second.get();
  }
  if (structure == nullptr) {
    auto made = std::make_unique<const Structure>(program);
    const std::unique_lock writing(structures_lock_);
    structure = structures_.try_emplace(std::move(key), std::move(made)).first->second.get();
  }

  Lowered lowered{structure, program.steps, structure->lowering.tabulate(program)};
  const Kernel& kernel = structure->lowering.kernel();
  std::vector<double>& table = lowered.tables.table;
  if (!table.empty() && !reads_buffer(kernel) && has_equal_rows(table, kernel.row_size)) {
    table = std::vector(table.begin(), table.begin() + kernel.row_size);
  }
  return lowered;
}

void RowCatalogue::add(const Lowered& lowered, Row row, int trade) {
  const Kernel& kernel = lowered.structure->lowering.kernel();
  const auto [known, is_new] = list_of_structure_.try_emplace(lowered.structure);
  if (is_new) {
    known->second = list_of_code_.try_emplace(lowered.structure->code, lists_.size()).first->second;
    if (known->second == lists_.size()) lists_.push_back({kernel});
  }

  const auto& [constants, table] = lowered.tables;
  if (program_.constants.size() + program_.tables.size() + constants.size() + table.size() > kMostBookNumbers) {
    throw InputError(place_, fmt::format("the trades' tables need more than {} MB, which is the limit; split the book",
                                         kMostBookNumbers * sizeof(double) >> 20));
  }
  if (row.steps == 0) row.steps = lowered.steps;
  row.constants = static_cast<int>(program_.constants.size());
  row.table = table_offset(table, kernel.row_size);
  row.row_stride = std::ssize(table) > kernel.row_size ? kernel.row_size : 0;
  program_.constants.insert(program_.constants.end(), constants.begin(), constants.end());
  // Room for the slots of its states, should its loop turn out to be shared.
  program_.constants.resize(program_.constants.size() + kernel.state_widths.size());
  lists_[known->second].rows.push_back(row);
  lists_[known->second].trades.push_back(trade);
}

std::vector<RowList> RowCatalogue::take_lists() {
  list_of_structure_.clear();
  list_of_code_.clear();
  known_tables_.clear();
  longest_tables_.clear();
  return std::exchange(lists_, {});
}

int RowCatalogue::table_offset(std::span<const double> table, std::size_t row_size) {
  if (table.empty()) return 0;
  // Trades that watch a shared market until different dates have tables of which one starts the other.
  auto& [longest_offset, longest_size] = longest_tables_[digest_of(table.first(row_size))];
  if (table.size() <= longest_size &&
      std::ranges::equal(table, std::span(program_.tables).subspan(longest_offset, table.size()))) {
    return longest_offset;
  }
  const auto [known, is_new] = known_tables_.try_emplace(digest_of(table), static_cast<int>(program_.tables.size()));
  if (is_new) program_.tables.insert(program_.tables.end(), table.begin(), table.end());
  if (table.size() > longest_size) std::tie(longest_offset, longest_size) = std::pair(known->second, table.size());
  return known->second;
}

}  // namespace pathfold
