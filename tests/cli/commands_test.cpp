// What each command prints and writes when all goes well.
#include "core/files.hpp"
#include "io/results_file.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;
using Commands = ProgramTest;

TEST_F(Commands, RunPricesTheJobAndStoresItsInput) {
  const Finished run = pathfold({"run", "--set", "simulation.seed=5", "job.toml", "--json"});
  const nlohmann::json json = json_of(run);
  const auto& call = json.at("trades").at(0);
  constexpr double kBlackScholes = 10.450583572185565;
  EXPECT_NEAR(call.at("price"), kBlackScholes, 4 * call.at("std_error").get<double>());
  EXPECT_EQ(json.at("run").at("resumed_paths"), 0);
  EXPECT_THAT(run.err, HasSubstr("Back end: " + json.at("run").at("backend").get<std::string>()));

  const RunRecord record = read_results(folder_ / "job.h5", ResultsPart::everything);
  EXPECT_EQ(record.input, (JobInput{"job.toml", std::string(kJob), {"simulation.seed=5"}}));
  EXPECT_EQ(record.results.seed, 5);
  EXPECT_THAT(pathfold({"--version"}).out, HasSubstr(record.commit));
  EXPECT_EQ(folder_.names(), (Words{"job.h5", "job.toml"}));
}

TEST_F(Commands, ShowPrintsWhatRunPrinted) {
  for (const Words& format : {Words{}, Words{"--json"}, Words{"--csv"}}) {
    const Finished run = pathfold(on_cpu() + Words{"--set", "simulation.cash_flows=true", "--quiet"} + format);
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.out, HasSubstr("asian"));
    EXPECT_EQ(pathfold(Words{"show", "job.h5"} + format).out, run.out);
  }
}

TEST_F(Commands, RunKeepsAnEarlierFile) {
  folder_.write("job.h5", "precious");
  EXPECT_THAT(pathfold(on_cpu()).err, HasSubstr("the earlier file is now job.1.h5"));
  const std::string first = read_file(folder_ / "job.h5");
  EXPECT_EQ(pathfold(on_cpu() + Words{"--fresh"}).status, 0);
  EXPECT_EQ(read_file(folder_ / "job.1.h5"), "precious");
  EXPECT_EQ(read_file(folder_ / "job.2.h5"), first);
}

TEST_F(Commands, OnePathHasNoError) {
  const nlohmann::json json = json_of(pathfold(on_cpu() + Words{"--json", "--set", "simulation.paths=1"}));
  EXPECT_TRUE(json.at("portfolio").at("price").is_number());
  EXPECT_TRUE(json.at("portfolio").at("std_error").is_null());
}

TEST_F(Commands, OnlyTheRootNeedsTheFiles) {
  const ScratchFolder elsewhere;
  for (const char* name : {"script_autocall.toml", "phoenix.payoff"}) {
    std::filesystem::copy(std::filesystem::path("configs") / name, folder_.path());
  }
  const Words rank{program(), "run",   "script_autocall.toml", "--backend", "cpu",
                   "--json",  "--set", "simulation.paths=2000"};
  const Finished run =
      start(local_mpirun() + Words{"-n", "1"} + rank + Words{":", "-n", "1", "-wdir", elsewhere.path()} + rank);
  EXPECT_EQ(json_of(run).at("run").at("ranks"), 2);
  EXPECT_EQ(json_of(run).at("trades"), json_of(start(rank)).at("trades"));
  EXPECT_EQ(elsewhere.names(), Words{});
}

TEST_F(Commands, AloneIgnoresTheLauncher) {
  const Words task = Words{"-n", "1", program()} + on_cpu() + Words{"--alone", "-o"};
  EXPECT_EQ(start(local_mpirun() + task + Words{"a.h5", ":"} + task + Words{"b.h5"}).status, 0);
  EXPECT_EQ(folder_.names(), (Words{"a.h5", "b.h5", "job.toml"}));
}

TEST_F(Commands, CheckAndExplainDescribeTheJobAndWriteNothing) {
  const Finished check = mpirun(2, {"check", "job.toml", "--set", "simulation.paths=1e15"});
  EXPECT_EQ(check.status, 0);
  EXPECT_EQ(occurrences(check.out, "job.toml is valid"), 1);
  EXPECT_THAT(check.out, HasSubstr("1,000,000,000,000,000"));
  EXPECT_THAT(check.out, HasSubstr("12 steps"));

  const std::string source = pathfold({"explain", "job.toml", "--cuda"}).out;
  EXPECT_NE(source, "");
  EXPECT_THAT(pathfold({"explain", "job.toml"}).out, testing::AllOf(HasSubstr("== Path program"), HasSubstr(source)));
  EXPECT_EQ(folder_.names(), Words{"job.toml"});
}

TEST_F(Commands, DevicesListsEachRank) {
  const Finished devices = mpirun(2, {"devices"});
  EXPECT_EQ(devices.status, 0) << devices.err;
  EXPECT_THAT(devices.out, testing::AllOf(HasSubstr("0  " + host_name()), HasSubstr("1  " + host_name())));
}

TEST_F(Commands, HelpListsCommandsAndOptions) {
  EXPECT_THAT(pathfold({"--help"}).out, testing::AllOf(HasSubstr("explain"), HasSubstr("Exit status")));
  const Finished help = pathfold({"run", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--backend auto|cuda|cpu"));
}

}  // namespace
}  // namespace pathfold::test
