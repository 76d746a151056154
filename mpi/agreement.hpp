// Steps that all ranks pass or fail as one, so that a problem is reported once and no rank is left waiting.
#pragma once

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "exec/communicator.hpp"

namespace pathfold {

constexpr int kExitDone = 0;
constexpr int kExitFailed = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitStopped = 75;  // early, with the work saved

struct Failure {
  int status = kExitDone;
  std::string message;
};

Failure failure_of(const std::exception& error);

// Thrown on every rank at the same point. Only the root's has a message.
class AgreedFailure : public std::runtime_error {
 public:
  explicit AgreedFailure(const Failure& failure) : std::runtime_error(failure.message), status_(failure.status) {}
  int status() const { return status_; }

 private:
  int status_;
};

// Every rank returns the worst status. The root also gets each distinct message once, with who had it.
Failure pool_failures(Communicator& ranks, const Failure& mine);

// Runs `step`, which must not use the ranks, on each of them. Throws AgreedFailure on all if it throws on any.
void on_every_rank(Communicator& ranks, const std::function<void()>& step);
// The same for a step that only the root takes.
void on_root(Communicator& ranks, const std::function<void()>& step);

// What one rank tells the root.
struct RankNote {
  int rank = 0;
  std::string host;
  std::vector<std::string> fields;
};
std::vector<RankNote> gather_notes(Communicator& ranks, const std::vector<std::string>& fields);

// "rank 2 on node7", or "ranks 2 on node7, 3 on node7 and 60 more".
std::string name_ranks(const std::vector<RankNote>& notes);
// The notes that have the same value in a field, in the order of each group's first rank.
std::vector<std::vector<RankNote>> group_by_field(const std::vector<RankNote>& notes, std::size_t field);
// "cuda for rank 0 on a; cpu for rank 1 on b", or empty if all have the same value in the field.
std::string disagreement(const std::vector<RankNote>& notes, std::size_t field);

}  // namespace pathfold
