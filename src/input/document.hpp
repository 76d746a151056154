// One input while it is being read: its values, and the problems found so far.
//
//   Document document(parse_toml("strike = 100"));
//   Fields fields = document.fields();
//   const double strike = fields.number("strike", kPositive);
//   fields.refuse_unknown_keys();
//   if (auto problems = document.problems(); !problems.empty()) throw InputError(problems);
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "input/fields.hpp"
#include "input/node.hpp"

namespace pathfold {

struct Reading;

// The text of a file that the input names. Throws RunError with the reason if there is none.
using FileReader = std::function<std::string(const std::string& name)>;

class Document {
 public:
  // `root` is a table.
  explicit Document(InputNode root, Clock clock = {}, FileReader read_file = nullptr);
  ~Document();

  // The top table. Fields are handles, valid as long as the document.
  Fields fields();

  // For the times read from now on.
  void set_clock(Clock clock);
  // The same without a copy. The clock outlives the document.
  void borrow_clock(const Clock& clock);
  // The valuation date is bad and has its problem, so dates become stand-ins and add none.
  void excuse_dates();

  // Those of the top table that a reader has asked for, present or not.
  std::vector<std::string> asked_keys() const;

  // Settings first, then in the order of the file.
  std::vector<Problem> problems() const;

 private:
  std::unique_ptr<Reading> reading_;
};

}  // namespace pathfold
