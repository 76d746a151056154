// Prices a job's text inside the test process, on either back end.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "engine/results.hpp"
#include "engine/simulate.hpp"
#include "io/job_reader.hpp"

namespace pathfold::test {

// "cpu" or "cuda"; made once. It throws for a GPU that is absent or unusable.
Backend& backend(const std::string& name = "cpu");

// `settings` are as for --set.
Job job_of(const std::string& toml, std::vector<std::string> settings = {});
Results price(const Job& job, Backend& on = backend());
Results price(const std::string& toml, std::vector<std::string> settings = {}, Backend& on = backend());

// For EXPECT_TRUE: within `sigmas` standard errors plus `slack`, with all figures in the message.
testing::AssertionResult agrees(const Estimate& estimate, double expected, double slack = 0, double sigmas = 4);

// Why the tests on a back end must be skipped; empty if they can run.
std::string reason_to_skip(const std::string& backend_name);

// A fixture whose tests run on both back ends. Derive from it, write TEST_P, and then PATHFOLD_ON_EACH_BACKEND.
class OnEachBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  static Backend& this_backend() { return backend(GetParam()); }
};

#define PATHFOLD_ON_EACH_BACKEND(Fixture) \
  INSTANTIATE_TEST_SUITE_P(On, Fixture, testing::Values("cpu", "cuda"), [](const auto& one) { return one.param; })

}  // namespace pathfold::test
