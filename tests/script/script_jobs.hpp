// Small jobs around a script, for the tests of this folder.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "engine/plan.hpp"
#include "io/job_reader.hpp"
#include "support/pricing.hpp"
#include "support/smiles.hpp"

namespace pathfold::test {

// Without volatility or interest, every path keeps today's spots.
inline const std::string kStillMarket = R"([simulation]
paths = 4
seed = 1
[market]
rate = 0
correlation = 0
[asset.A]
model = "black_scholes"
spot = 100
vol = 0
[asset.B]
model = "black_scholes"
spot = 50
vol = 0
)";

inline std::string moving_market(const std::string& more = "", int paths = 20000) {
  return fmt::format(R"([simulation]
paths = {}
seed = 7
[market]
rate = 0.05
correlation = 0.5
[asset.A]
model = "black_scholes"
spot = 100
vol = 0.3
{}
)",
                     paths, more);
}

inline std::string script_trade(const std::string& script, const std::string& keys = "", const std::string& id = "s") {
  return fmt::format("[[trade]]\nid = \"{}\"\ntype = \"script\"\nmaturity = 1\nscript = '''\n{}\n'''\n{}\n", id, script,
                     keys);
}

inline Estimate output_of(const TradeResult& trade, const std::string& name) {
  const auto found = std::ranges::find(trade.outputs, name, &NamedEstimate::name);
  if (found == trade.outputs.end()) throw std::out_of_range("no output " + name);
  return found->value;
}

// Empty if the job is good.
inline std::string problems_in(const JobInput& input) {
  try {
    make_plan(read_job(input));
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

inline std::string problems_in(const std::string& job) { return problems_in(JobInput{"job.toml", job}); }

// The operations that a job does for each path in its loop over the steps.
inline int count_in_loop(const std::string& job, std::optional<Op> op = {}) {
  const Kernel::Code loop = make_plan(job_of(job)).kernel.step;
  return static_cast<int>(std::ranges::count_if(
      loop, [&](const Node& node) { return op ? node.op == *op : node.op > Op::column || is_elementwise(node.op); }));
}

}  // namespace pathfold::test
