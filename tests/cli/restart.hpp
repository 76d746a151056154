// Runs that go on from files, compared with unbroken ones.
#pragma once

#include <fmt/core.h>

#include <functional>

#include "core/files.hpp"
#include "io/results_file.hpp"
#include "support/mixed_book.hpp"
#include "support/pricing.hpp"
#include "tests/cli/program.hpp"

namespace pathfold::test {

class RestartTest : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (const std::string reason = reason_to_skip(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }

  static Words set(const std::string& key, const auto& value) {
    return {"--set", fmt::format("simulation.{}={}", key, value)};
  }
  static Words launcher(int ranks) {
    return ranks == 1 ? Words{} : local_mpirun() + Words{"-n", std::to_string(ranks)};
  }
  Words run(const Words& more, int threads = 1) const {
    return Words{program(),   "run",      "job.toml",  "--json",
                 "--backend", GetParam(), "--threads", std::to_string(threads)} +
           settings_ + more;
  }
  // No run gets to the end of this, so no test depends on its speed.
  Words endless_run() const { return run(set("paths", "1e15") + set("checkpoint_seconds", 0.001)); }
  RunRecord stored(const char* name = "job.h5") const { return read_results(folder_ / name, ResultsPart::everything); }

  void use_a_book() {
    folder_.write("job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n");
    folder_.write("book.csv", mixed_book(12, "A"));
  }

  void use_heston() {
    folder_.write("job.toml", mixed_market() +
                                  "[[trade]]\nid = 'call'\ntype = 'vanilla'\nasset = 'H'\n"
                                  "option = 'call'\nstrike = 100\nmaturity = 1\n");
  }

  // Calls `check` with each kind of job in place, and no results.
  void for_each_kind(const std::function<void()>& check) {
    const Words sobol = set("sampler", "sobol");
    const std::vector<std::pair<std::string, Words>> kinds{
        {"Sobol", sobol + set("antithetic", true) + set("control_variate", true) + set("precision", "single")},
        {"regression", {"--set", "trade.call.option=put", "--set", "trade.call.exercise=4"}},
        {"bumped Greeks", set("greeks", "['delta', 'gamma', 'vega', 'rho']") + set("greek_method", "bump")},
        {"tangent Greeks", set("greeks", "['delta', 'gamma']") + set("greek_method", "tangent")},
        {"adjoint Greeks", set("greeks", "all") + set("greek_method", "adjoint")},
        {"book", {}},
        {"Sobol book", sobol},
        {"book's Greeks", set("greeks", "['delta', 'vega']")},
        {"book's Greeks in groups", set("greeks", "['delta', 'vega']") + set("greek_method", "adjoint")}};
    for (const auto& [name, settings] : kinds) {
      SCOPED_TRACE(name);
      if (name == "book") use_a_book();
      settings_ = settings;
      check();
      std::filesystem::remove(folder_ / "job.h5");
    }
  }

  // Starts the endless run, and once it has written a checkpoint runs a shell command, in which it is $run.
  Finished interfere(const std::string& command, int ranks) const {
    return interfere(command, launcher(ranks) + endless_run());
  }

  Finished interfere(const std::string& command, const Words& endless) const {
    const std::string script = R"(stamp() { stat -c '%i %y' job.h5 2>&1; }
      before=$(stamp)
      "$@" &
      run=$!
      while [[ ($(stamp) == "$before" || ! -e job.h5) && -n $(jobs -r) ]]; do sleep 0.01; done
      eval "$0"
      wait $run)";
    return start(Words{"bash", "-c", script, command} + endless);
  }

  // Returns the paths that the run saved.
  u64 stop_with(const std::string& signal, int ranks) const {
    const Finished stopped = interfere("kill -s " + signal + " $run", ranks);
    EXPECT_EQ(stopped.status, 75) << stopped.err;
    EXPECT_EQ(occurrences(stopped.err, "Stopped by a signal"), 1);
    EXPECT_EQ(stopped.out, "");
    EXPECT_TRUE(stored().results.partial);
    return stored().results.paths;
  }

  // Runs on from job.h5, and compares with an unbroken run. Returns what it said.
  std::string expect_unbroken_bits(const Words& more, int ranks, u64 resumed_paths) const {
    return expect_unbroken_bits_from(start(launcher(ranks) + run(more)), more, resumed_paths);
  }

  std::string expect_unbroken_bits_from(const Finished& finished, const Words& more, u64 resumed_paths) const {
    const nlohmann::json continued = json_of(finished);
    const nlohmann::json unbroken = json_of(start(run(more + Words{"-o", "unbroken.h5"}, 2)));
    EXPECT_EQ(continued.at("run").at("resumed_paths"), resumed_paths) << finished.err;
    EXPECT_EQ(continued.at("run").at("partial"), false);
    EXPECT_EQ(continued.at("run").at("paths"), unbroken.at("run").at("paths"));
    EXPECT_EQ(figures_of(continued), figures_of(unbroken));
    const Results results = stored().results;
    const Results expected = stored("unbroken.h5").results;
    EXPECT_TRUE(results.accumulators.sums == expected.accumulators.sums);
    EXPECT_EQ(results.accumulators.counts, expected.accumulators.counts);
    EXPECT_EQ(results.warnings, expected.warnings);
    EXPECT_EQ(results.sample.spots, expected.sample.spots);
    EXPECT_EQ(convergence_of(results), convergence_of(expected));
    std::filesystem::remove(folder_ / "unbroken.h5");
    return finished.err;
  }

  static nlohmann::json figures_of(nlohmann::json report) {
    report.erase("run");
    for (const char* study : {"scenarios", "distribution"}) {
      if (report.contains(study)) report[study].erase("seconds");
    }
    return report;
  }

  static std::vector<std::tuple<u64, double, double, std::vector<double>>> convergence_of(const Results& results) {
    std::vector<std::tuple<u64, double, double, std::vector<double>>> points;
    for (const ConvergencePoint& point : results.convergence) {
      points.emplace_back(point.paths, point.portfolio_price, point.portfolio_std_error, point.prices);
    }
    return points;
  }

  void expect_extension(u64 first, u64 then, int ranks) const {
    const u64 paths = json_of(start(run(set("paths", first)))).at("run").at("paths");
    expect_unbroken_bits(set("paths", then), ranks, paths);
    std::filesystem::remove(folder_ / "job.h5");
  }

  // The earlier file must survive under the next numbered name.
  void expect_new_start(const Words& more, const std::string& reason) {
    const std::string earlier = read_file(folder_ / "job.h5");
    EXPECT_THAT(expect_unbroken_bits(more, 1, 0), testing::HasSubstr(reason));
    EXPECT_TRUE(read_file(folder_ / fmt::format("job.{}.h5", ++kept_)) == earlier);
  }

  Words settings_;
  int kept_ = 0;
};

}  // namespace pathfold::test
