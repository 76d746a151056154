// Drives the real program, in a scratch folder that holds job.toml.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/process/process.hpp"

namespace pathfold::test {

class ProgramTest : public testing::Test {
 protected:
  // The path count divides by nothing that matters.
  static constexpr std::string_view kJob = R"([simulation]
paths = 50021
seed = 11
[market]
rate = 0.05
[asset.A]
model = "black_scholes"
spot = 100
vol = 0.2
[[trade]]
id = "call"
type = "vanilla"
option = "call"
strike = 100
maturity = 1.0
[[trade]]
id = "asian"
type = "asian"
option = "put"
strike = 100
maturity = 1.0
fixings = 12
quantity = -2
)";

  ProgramTest() { folder_.write("job.toml", kJob); }

  static std::string program() { return this_program().parent_path() / "pathfold"; }
  static Words on_cpu() { return {"run", "job.toml", "--backend", "cpu"}; }

  Finished start(const Words& command) const { return run_process(command, folder_.path()); }
  Finished pathfold(const Words& arguments) const { return start(Words{program()} + arguments); }
  Finished mpirun(int ranks, const Words& arguments) const {
    return start(local_mpirun() + Words{"-n", std::to_string(ranks), program()} + arguments);
  }

  static nlohmann::json json_of(const Finished& run) {
    EXPECT_EQ(run.status, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }

  ScratchFolder folder_;
};

}  // namespace pathfold::test
