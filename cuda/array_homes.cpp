#include "cuda/array_homes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace pathfold {
namespace {

constexpr int kForEver = std::numeric_limits<int>::max();

// In the order of execution. A value may be written where another is read for the last time.
struct Lifetime {
  int written = 0;
  int last_read = 0;
};

class HomeFinder {
 public:
  HomeFinder(const Kernel::Code& code, const LoopPlan& plan)
      : code_(code),
        plan_(plan),
        moments_(code.size()),
        loop_ends_(code.size()),
        entries_(code.size()),
        readers_(code.size()),
        sharers_(code.size()),
        homes_(code.size()) {
    find_moments();
    std::iota(homes_.begin(), homes_.end(), 0);
    std::map<int, int> first_reads;  // by state
    for (int i = 0; i < std::ssize(code); ++i) {
      if (code[i].op == Op::state) homes_[i] = first_reads.try_emplace(code[i].detail, i).first->second;
      if (code[i].op == Op::store) stores_[code[i].detail] = moments_[i];
      if (homes_[i] == i) sharers_[i] = {i};
      for (const int operand : code[i].operands()) readers_[homes_[operand]].push_back(i);
    }
  }

  // Outer regions come first: the arms of inner ones are free only once those have settled.
  std::vector<int> run() && {
    for (int i = static_cast<int>(code_.size()); i-- > 0;) {
      if (code_[i].op == Op::guard) try_to_share(i, code_[i].args[2]);
      if (code_[i].op == Op::guard || code_[i].op == Op::triangular) try_to_share(i, code_[i].args[1]);
    }
    return std::move(homes_);
  }

 private:
  void find_moments() {
    int now = 0;
    std::vector<int> in_loop;
    const auto end_loop = [&] {
      for (const int i : in_loop) moments_[i] = now++;
      for (const int i : in_loop) loop_ends_[i] = now;
      in_loop.clear();
    };
    std::vector<int> open_regions;
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (plan_.ends_open_loop[i]) end_loop();
      if (plan_.loop[i] == kNoLoop) {
        moments_[i] = now++;
      } else {
        in_loop.push_back(i);
      }
      if (code_[i].op == Op::enter) open_regions.push_back(moments_[i]);
      if (code_[i].op != Op::leave) continue;
      std::fill_n(entries_.begin() + i + 1, code_[i].detail, open_regions.back());
      open_regions.pop_back();
    }
    end_loop();
  }

  int moment_of_reading(int array, int reader, const std::vector<int>& sharers) const {
    const Node& node = code_[reader];
    if (plan_.loop[reader] != kNoLoop && reads_whole_arrays(node.op)) return loop_ends_[reader];
    // Such a guard needs the value only if its region is skipped, and then finds it in place.
    const bool is_left_in_place = node.op == Op::guard && decides_for_all(code_[node.args[0]]) &&
                                  !is_same_value(node.args[1], array) && std::ranges::count(sharers, reader) > 0;
    return is_left_in_place ? entries_[reader] : moments_[reader];
  }

  bool is_same_value(int one, int other) const {
    return one == other || (code_[one].op == Op::state && code_[other].op == Op::state && homes_[one] == homes_[other]);
  }

  std::vector<Lifetime> lifetimes_of(const std::vector<int>& sharers) const {
    std::vector<Lifetime> lifetimes;
    for (const int array : sharers) {
      const bool is_state = code_[array].op == Op::state;
      Lifetime lifetime{is_state ? -1 : moments_[array]};
      lifetime.last_read = lifetime.written + 1;
      for (const int reader : readers_[array])
        lifetime.last_read = std::max(lifetime.last_read, moment_of_reading(array, reader, sharers));
      lifetimes.push_back(lifetime);
      if (!is_state) continue;
      const auto store = stores_.find(code_[array].detail);
      lifetimes.push_back({store == stores_.end() ? lifetime.last_read : store->second, kForEver});
    }
    return lifetimes;
  }

  void try_to_share(int result, int operand) {
    const bool is_in_memory = code_[operand].op == Op::state || !is_read_in_place(code_[operand].op);
    if (code_[result].width == 1 || code_[operand].width != code_[result].width || !is_in_memory) return;
    int kept = homes_[operand];
    int given_up = homes_[result];
    if (kept == given_up) return;
    if (code_[given_up].op == Op::state) std::swap(kept, given_up);
    std::vector<int> sharers = sharers_[kept];
    sharers.insert(sharers.end(), sharers_[given_up].begin(), sharers_[given_up].end());
    std::vector<Lifetime> lifetimes = lifetimes_of(sharers);
    std::ranges::sort(lifetimes, {}, &Lifetime::written);
    const auto overlap = [](const Lifetime& one, const Lifetime& next) { return next.written < one.last_read; };
    if (std::ranges::adjacent_find(lifetimes, overlap) != lifetimes.end()) return;
    for (const int array : sharers_[given_up]) homes_[array] = kept;
    sharers_[kept] = std::move(sharers);
  }

  const Kernel::Code& code_;
  const LoopPlan& plan_;
  std::vector<int> moments_;
  std::vector<int> loop_ends_;  // the moment after an instruction's loop
  std::vector<int> entries_;    // the moment at which a guard's region begins
  std::vector<std::vector<int>> readers_;
  std::vector<std::vector<int>> sharers_;  // by home
  std::vector<int> homes_;
  std::map<int, int> stores_;  // their moments, by state
};

}  // namespace

std::vector<int> array_homes(const Kernel::Code& code, const LoopPlan& plan) { return HomeFinder(code, plan).run(); }

}  // namespace pathfold
