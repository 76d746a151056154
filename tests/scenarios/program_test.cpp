// The real program: the same bits on any ranks, after a stop, and from the stored file.
#include <fmt/core.h>

#include "support/mixed_book.hpp"
#include "support/pricing.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {
namespace {

class StudyRuns : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  static constexpr std::string_view kDistribution = "[distribution]\n";
  static constexpr std::string_view kScenarios =
      "[scenarios]\nhistory = 'days.csv'\n[[scenarios.ladder]]\nvol = [0.01, 0.1]\n";

  void SetUp() override {
    if (const std::string reason = reason_to_skip(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
    write_days(3);
  }

  void write_days(int count) const {
    std::string csv = "spot\n";
    for (int day = 1; day <= count; ++day) csv += fmt::format("{}\n", 0.1 * std::sin(day));
    folder_.write("days.csv", csv);
  }

  Words run(const Words& more, int ranks = 1) const {
    return (ranks == 1 ? Words{} : local_mpirun() + Words{"-n", std::to_string(ranks)}) +
           Words{program(), "run", "job.toml", "--json", "--backend", GetParam(), "--threads", ranks == 1 ? "2" : "1"} +
           more;
  }

  static nlohmann::json studies_of(const Finished& finished) {
    nlohmann::json all = json_of(finished);
    nlohmann::json studies;
    for (const char* name : {"scenarios", "distribution"}) {
      if (all.contains(name)) studies[name] = all[name].at("results");
    }
    EXPECT_FALSE(studies.empty());
    return studies;
  }

  // Stops the run at each of its first checkpoints within a study, and then lets it finish.
  void expect_to_survive_stops(const Words& settings) const {
    const std::string script = R"(stamp() { stat -c '%i %y' job.h5 2>&1; }
      before=$(stamp)
      "$@" &
      while [[ -n $(jobs -r) ]] && { [[ $(stamp) == "$before" ]] || ! grep -q 'The prices are complete' job.h5; }; do sleep 0.005; done
      kill -s TERM $!
      wait $!)";
    const Finished stopped = start(Words{"bash", "-c", script, "bash"} +
                                   run(settings + Words{"--set", "simulation.checkpoint_seconds=1e-6"}));
    ASSERT_EQ(stopped.status, 75) << stopped.err;
    const nlohmann::json partial = json_of(pathfold({"show", "job.h5", "--json"}));
    EXPECT_EQ(partial.at("run").at("partial"), true);
    EXPECT_FALSE(partial.contains("scenarios") || partial.contains("distribution"));
    EXPECT_EQ(studies_of(start(run(settings, 2))), studies_of(start(run(settings + Words{"-o", "/dev/null"}))));
  }

  // Enough for several batches on this back end.
  static Words long_run(const std::string& table, double paths) {
    return {"--set", fmt::format("{}.paths={}", table, GetParam() == "cuda" ? 500 * paths : paths)};
  }
};

TEST_P(StudyRuns, HaveTheSameBitsOnAnyRanksAndWhenExtended) {
  folder_.write("book.csv", mixed_book(12, "AH"));
  const std::string studies = std::string(kDistribution) + std::string(kScenarios);
  const std::string bermudan =
      "[[trade]]\nid = 'early'\ntype = 'vanilla'\noption = 'put'\nstrike = 100\nmaturity = 1\nexercise = 3\n";
  const std::vector<std::pair<std::string, Words>> jobs{
      {std::string(kJob) + bermudan, {"--set", "simulation.sampler=sobol", "--set", "simulation.precision=single"}},
      {mixed_market() + "[book]\nfile = 'book.csv'\n", {"--set", "simulation.steps_per_year=12"}}};
  for (const auto& [job, settings] : jobs) {
    folder_.write("job.toml", job + studies);
    json_of(start(run(settings + Words{"--fresh", "--set", "simulation.paths=20001"})));
    const Words more = settings + Words{"--set", "simulation.paths=50021"};
    const Finished extended = start(run(more, 3));
    EXPECT_GT(json_of(extended).at("run").at("resumed_paths"), 0);
    EXPECT_EQ(studies_of(extended), studies_of(start(run(more + Words{"-o", "/dev/null"}))));
    EXPECT_EQ(json_of(pathfold({"show", "job.h5", "--json"})), json_of(extended));
    EXPECT_EQ(studies_of(start(run(more))), studies_of(extended));
  }
  EXPECT_THAT(pathfold({"show", "job.h5"}).out,
              testing::AllOf(testing::HasSubstr("vol +0.1"), testing::HasSubstr("value at risk"),
                             testing::HasSubstr("payoff of the portfolio")));
}

TEST_P(StudyRuns, FollowTheMergeOfParts) {
  folder_.write("job.toml", std::string(kJob) + std::string(kDistribution) + std::string(kScenarios));
  EXPECT_FALSE(json_of(start(run({"--part", "1/2", "-o", "first.h5"}))).contains("scenarios"));
  json_of(start(run({"--part", "2/2", "-o", "second.h5"})));
  EXPECT_EQ(studies_of(pathfold({"merge", "first.h5", "second.h5", "--json"})),
            studies_of(start(run({"-o", "/dev/null"}))));
}

TEST_P(StudyRuns, ScenariosSurviveAStop) {
  folder_.write("job.toml", std::string(kJob) + std::string(kScenarios));
  write_days(1100);
  expect_to_survive_stops(long_run("scenarios", 2e4));
}

TEST_P(StudyRuns, ADistributionSurvivesAStop) {
  folder_.write("job.toml", std::string(kJob) + std::string(kDistribution) + "trades = false\n");
  expect_to_survive_stops(long_run("distribution", 3e7));
}

PATHFOLD_ON_EACH_BACKEND(StudyRuns);

}  // namespace
}  // namespace pathfold::test
