// The state behind Document and Fields. Only this folder includes it.
#pragma once

#include <deque>
#include <map>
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

struct TableState {
  Reading* reading = nullptr;
  const InputNode* node = nullptr;
  std::string name;
  TableState* parent = nullptr;
  KeyState* key_in_parent = nullptr;
  bool is_stand_in = false;  // an empty table in place of a missing or bad one; it records nothing
  bool has_problem = false;
  bool has_bad_time = false;
  std::map<std::string, KeyState, std::less<>> keys;
};

struct RecordedProblem {
  Problem problem;
  int line = 0;  // in the main file, to sort by
  int column = 0;
  bool is_withdrawn = false;
};

struct Reading {
  InputNode root;
  Clock clock;
  FileReader read_file;
  bool excuses_dates = false;
  u64 scheduled_times = 0;
  std::deque<TableState> tables;
  std::vector<RecordedProblem> problems;

  TableState& open(const InputNode& node, std::string name);
};

}  // namespace pathfold
