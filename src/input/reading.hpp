// The state behind Document and Fields. Only this folder includes it.
#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "input/document.hpp"

namespace pathfold {

struct KeyState {
  const InputNode* node = nullptr;  // null if the table lacks the key
  bool is_known = false;
  bool has_problem = false;
  bool is_stand_in = false;                    // so any further problem with it would be an echo
  std::optional<std::size_t> missing_problem;  // an index into Reading::problems
  std::vector<TableState*> tables;             // the key's table, or those of its list, once asked for
};

// Most keys differ in length, which spares comparing their letters.
struct ShorterFirst {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)
  bool operator()(std::string_view a, std::string_view b) const {
    if (a.size() != b.size()) return a.size() < b.size();
    std::size_t i = 0;
    while (i < a.size() && a[i] == b[i]) ++i;
    return i < a.size() && a[i] < b[i];
  }
};

struct TableState {
  Reading* reading = nullptr;
  const InputNode* node = nullptr;
  std::string name;
  TableState* parent = nullptr;
  KeyState* key_in_parent = nullptr;
  bool is_stand_in = false;  // an empty table in place of a missing or bad one; it records nothing
  bool has_problem = false;
  bool has_bad_time = false;
  std::pmr::map<std::string, KeyState, ShorterFirst> keys;
};

struct RecordedProblem {
  Problem problem;
  int line = 0;  // in the main file, to sort by
  int column = 0;
  bool is_withdrawn = false;
};

struct Reading {
  InputNode root;
  Clock own_clock;
  const Clock* clock = &own_clock;
  FileReader read_file;
  bool excuses_dates = false;
  u64 scheduled_times = 0;
  // Each row of a book is a document, and its keys fit here without a call to the allocator.
  std::array<std::byte, 4096> room;
  std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};
  std::pmr::list<TableState> tables{&arena};
  std::vector<RecordedProblem> problems;

  TableState& open(const InputNode& node, std::string name);
};

}  // namespace pathfold
