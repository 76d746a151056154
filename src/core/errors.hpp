// The two kinds of failure that reach the user: bad input (exit 2) and trouble while running (exit 1).
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace pathfold {

// Where a value was written. Line and column start at 1; 0 means unknown.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;
  std::string key;  // the full dotted name, such as asset.SPX.vol

  bool operator==(const Place&) const = default;
};

struct Problem {
  Place place;
  std::string message;  // what was found and what was expected; further lines may hold an excerpt

  bool operator==(const Problem&) const = default;
};

// "job.toml:12: asset.SPX.vol: message", leaving out the parts that are unknown.
std::string describe(const Problem& problem);

// Every problem of one input. what() lists each once, a line each.
class InputError : public std::runtime_error {
 public:
  explicit InputError(std::vector<Problem> problems);
  InputError(Place place, std::string message);

  const std::vector<Problem>& problems() const { return problems_; }

 private:
  std::vector<Problem> problems_;
};

class RunError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// For the program's own invariants, never for input. Throws std::logic_error.
void require(bool condition, const char* invariant);

}  // namespace pathfold
