// Follows a script in the order of time: each variable must be set before it is read.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "input/nearest_name.hpp"
#include "script/checked_script.hpp"

namespace pathfold::script {
namespace {

// The order of the blocks' first moments.
std::vector<int> order_of_blocks(const std::vector<BlockPlan>& blocks) {
  std::vector<double> starts;
  for (const BlockPlan& block : blocks) {
    const double start = block.times.front();
    const auto same = std::ranges::find_if(starts, [&](double other) { return std::abs(other - start) <= kSameTime; });
    starts.push_back(same != starts.end() ? *same : start);
  }
  std::vector<int> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int block) { return starts[block]; });
  return order;
}

class Flow {
 public:
  Flow(CheckedScript& script, Source& source) : script_(script), source_(source), facts_(script.variables.size()) {}

  void run() {
    find_definitions();
    for (const Observation& observation : script_.observations) facts_[observation.variable].is_set_earlier = true;
    follow_moment(script_.syntax.opening);
    for (const int block : order_of_blocks(script_.blocks)) follow_moment(script_.syntax.blocks[block].body);
    for (const Report& report : script_.syntax.reports) follow_report(report.value);
    script_.variables[CheckedScript::kAlive].is_carried = script_.has_stop;
    if (!source_.has_problems()) refuse_misspelt_assignments();
  }

 private:
  struct Facts {
    const Word* first_assignment = nullptr;
    int assignments = 0;
    bool is_set_now = false;      // on every path through the block so far
    bool is_set_earlier = false;  // on every path through an earlier block
    bool is_set_before_stop = false;
    bool is_read = false;
    bool is_refused = false;
  };

  // -1 for a name that cannot be set, which already has its problem.
  int target_of(const Statement& statement) const {
    const auto found = script_.variable_named.find(statement.word.text);
    return statement.kind == Statement::Kind::assign && found != script_.variable_named.end() ? found->second : -1;
  }

  template <class Visit>
  void for_each_read(Expression expression, const Visit& visit) {
    for (int i = expression.first; i <= expression.root; ++i) {
      if (script_.meanings[i].role == Role::variable) visit(script_.meanings[i].index, script_.syntax.terms[i].word);
    }
  }

  void find_definitions() {
    const auto count = [&](const Statement& statement) {
      const int target = target_of(statement);
      if (target >= 0 && ++facts_[target].assignments == 1) facts_[target].first_assignment = &statement.word;
    };
    for_each_statement(script_.syntax.opening, count);
    for (const Block& block : script_.syntax.blocks) for_each_statement(block.body, count);

    for (const Statement& statement : script_.syntax.opening) {
      const int target = target_of(statement);
      if (target < 0) continue;
      bool is_fixed = facts_[target].assignments == 1;
      for_each_read(statement.value, [&](int read, const Word&) {
        is_fixed = is_fixed && (script_.variables[read].is_definition || facts_[read].assignments == 0);
      });
      script_.variables[target].is_definition = is_fixed;
    }
  }

  void follow_moment(const std::vector<Statement>& body) {
    const std::vector<int> set = follow(body);
    for (const int variable : set) {
      facts_[variable].is_set_earlier = true;
      if (!has_seen_stop_) facts_[variable].is_set_before_stop = true;
    }
  }

  // Returns the variables that the statements newly set on every path, and leaves them marked as not set.
  std::vector<int> follow(const std::vector<Statement>& body) {
    std::vector<int> set;
    const auto mark = [&](int variable) {
      if (variable >= 0 && !facts_[variable].is_set_now) set.push_back(variable);
      if (variable >= 0) facts_[variable].is_set_now = true;
    };
    for (const Statement& statement : body) {
      read(statement.value);
      mark(target_of(statement));
      has_seen_stop_ =
          has_seen_stop_ || statement.kind == Statement::Kind::stop || statement.kind == Statement::Kind::exercise;
      std::map<int, std::size_t> branches_that_set;
      for (const Branch& branch : statement.branches) {
        if (branch.condition) read(*branch.condition);
        for (const int variable : follow(branch.body)) ++branches_that_set[variable];
      }
      for (const auto& [variable, count] : branches_that_set) {
        if (count == statement.branches.size() && !statement.branches.back().condition) mark(variable);
      }
    }
    for (const int variable : set) facts_[variable].is_set_now = false;
    return set;
  }

  void read(Expression expression) {
    for_each_read(expression, [&](int variable, const Word& word) {
      Facts& facts = facts_[variable];
      facts.is_read = true;
      if (facts.is_set_now) return;
      script_.variables[variable].is_carried = !script_.variables[variable].is_definition;
      if (!facts.is_set_earlier) refuse(facts, word, "is read before it is sure to be set");
    });
  }

  void follow_report(Expression expression) {
    read(expression);
    for_each_read(expression, [&](int variable, const Word& word) {
      Facts& facts = facts_[variable];
      script_.variables[variable].is_reported = true;
      if (facts.assignments > 0 && !facts.is_set_before_stop)
        refuse(facts, word, "may not be set when the trade stops");
    });
  }

  void refuse(Facts& facts, const Word& word, std::string_view why) {
    if (std::exchange(facts.is_refused, true)) return;
    source_.problem(
        word.at, fmt::format("\"{0}\" {1}; give it a first value before the blocks, such as {0} = 0", word.text, why));
  }

  // A variable that nothing reads is harmless, unless the assignment was meant for another.
  void refuse_misspelt_assignments() {
    std::vector<std::string_view> read_names;
    for (const auto& [name, variable] : script_.variable_named) {
      if (facts_[variable].is_read) read_names.push_back(name);
    }
    for (const auto& [name, variable] : script_.variable_named) {
      const auto meant = facts_[variable].is_read ? std::nullopt : nearest_name(name, read_names);
      if (!meant) continue;
      source_.problem(facts_[variable].first_assignment->at,
                      fmt::format("\"{}\" is set but never read; did you mean \"{}\"?", name, *meant));
    }
  }

  CheckedScript& script_;
  Source& source_;
  std::vector<Facts> facts_;
  bool has_seen_stop_ = false;
};

}  // namespace

void check_flow(CheckedScript& script, Source& source) {
  // Without the dates of every block there is no order to follow.
  if (std::ranges::none_of(script.blocks, [](const BlockPlan& block) { return block.times.empty(); })) {
    Flow(script, source).run();
  }
}

}  // namespace pathfold::script
