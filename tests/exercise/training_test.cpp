// The fit of one date, and the training of several rules together.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "cpu/cpu_backend.hpp"
#include "engine/exercise_training.hpp"
#include "exec/date_fit.hpp"
#include "tests/exercise/options.hpp"

namespace pathfold::test {
namespace {

using Columns = std::vector<std::vector<double>>;  // the terms, and then the target

Columns random_columns(int count, std::mt19937& random) {
  Columns columns(count, std::vector<double>(200));
  for (std::vector<double>& column : columns) {
    for (double& number : column) number = std::normal_distribution(0.5, 1.0)(random);
  }
  return columns;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> fit_of(const Columns& columns, FitShape shape, double with_choice = 1e6, bool is_holders = false) {
  std::vector<double> moments;
  for (int row = 0; row <= shape.terms; ++row) {
    for (int column = 0; column <= row; ++column) moments.push_back(dot(columns[row], columns[column]));
  }
  moments.push_back(with_choice);
  moments.resize(moments_in(shape));
  std::vector<double> fit(fit_size(shape));
  fit_alone(shape, moments.data(), is_holders, fit.data());
  return fit;
}

TEST(DateFit, LeavesARestThatNoTermExplainsAndDropsRepeatedTerms) {
  std::mt19937 random(1);
  for (int terms = 4; terms <= kMostTerms; ++terms) {
    const FitShape shape{terms, terms - 1, 2};
    Columns columns = random_columns(terms + 1, random);
    const auto repeated = static_cast<int>(2 + random() % (terms - 3));
    std::ranges::transform(columns[0], columns[1], columns[repeated].begin(), std::minus());
    std::ranges::fill(columns[shape.deciding_terms], 0);
    const std::vector<double> fit = fit_of(columns, shape);
    EXPECT_EQ(fit[repeated], 0);
    std::vector<double> rest = columns[terms];
    for (int term = 0; term < terms; ++term) {
      for (std::size_t path = 0; path < rest.size(); ++path) rest[path] -= fit[term] * columns[term][path];
    }
    for (int term = 0; term < terms; ++term) EXPECT_NEAR(dot(rest, columns[term]), 0, 1e-10) << terms;
  }
}

TEST(DateFit, FewPathsSupportFewDecidingTerms) {
  std::mt19937 random(2);
  const Columns columns = random_columns(9, random);
  const FitShape shape{8, 6, 2};
  for (const auto& [with_choice, supported] : {std::pair(63, 0), {64, 2}, {97, 4}, {500, 6}}) {
    const std::vector<double> fit = fit_of(columns, shape, with_choice);
    for (int term = 0; term < 6; ++term) EXPECT_EQ(fit[term] != 0, term < supported) << with_choice;
    EXPECT_NE(fit[7], 0);
  }
}

TEST(DateFit, AnyNumberThatIsNotFiniteShows) {
  std::mt19937 random(3);
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    for (int column = 0; column < 9; ++column) {
      Columns columns = random_columns(9, random);
      columns[column][5] = bad;
      EXPECT_FALSE(std::ranges::all_of(fit_of(columns, {8, 6, 2}), [](double x) { return std::isfinite(x); }));
    }
  }
}

class RuleTraining : public Exercise {
 protected:
  static std::vector<ExercisePolicy> trained(std::span<const Job> jobs, Backend& on) {
    Solo solo;
    const auto job_at = [&](std::size_t i) { return job_of_one(jobs[i], jobs[i].trades[0]); };
    return train_each(jobs.size(), job_at, on, solo).policies;
  }

  static Job best_of(int assets, const std::string& keys) {
    std::string toml = "[simulation]\npaths = 1000\n[market]\nrate = 0.05\ncorrelation = 0.3\n";
    std::string names;
    for (int i = 0; i < assets; ++i) {
      toml +=
          fmt::format("[asset.A{}]\nmodel = 'black_scholes'\nspot = {}\nvol = 0.2\ndividend_yield = 0.1\n", i, 98 + i);
      names += fmt::format("'A{}', ", i);
    }
    return job_of(fmt::format("{}[[trade]]\nid = 't'\ntype = 'best_of'\nassets = [{}]\nstrike = 100\nmaturity = 1\n{}",
                              toml, names, keys));
  }

  // Small and large regressions, no rule at all, a second rule, and checked boundaries on uneven parts of the paths.
  const std::vector<Job> jobs_{
      job_of(Option().job("exercise = 7\ntraining_paths = 2048")),
      best_of(5, "option = 'call'\nexercise = 4\ntraining_paths = 8192"),
      job_of(Option().script("schedules.past = [-0.5]", "on past { exercise 1 }\non maturity { pay 1 }"),
             {"asset.A.history={times = [-0.5], values = [30]}"}),
      best_of(2, "option = 'put'\nexercise = 'american'\ntraining_paths = 1024"),
      job_of(Option().job("exercise = 18\ntraining_paths = 131584"), {"simulation.greeks=['delta']"})};
};

TEST_P(RuleTraining, RulesHaveTheSameBitsTogetherAsAlone) {
  const std::vector<ExercisePolicy> together = trained(jobs_, this_backend());
  for (std::size_t i = 0; i < jobs_.size(); ++i)
    EXPECT_TRUE(together.at(i) == trained({&jobs_[i], 1}, this_backend()).at(0)) << i;
}

TEST_P(RuleTraining, RulesEqualThoseOfOneCpuThread) {
  const std::unique_ptr<Backend> one_thread = make_cpu_backend(1);
  for (const std::size_t job : {0, 1, 4}) {
    const std::vector<ExerciseRule> expected = trained({&jobs_[job], 1}, *one_thread).at(0).at(0);
    const std::vector<ExerciseRule> found = trained({&jobs_[job], 1}, this_backend()).at(0).at(0);
    for (std::size_t date = 0; date < expected.size(); ++date) {
      const std::vector<double>& coefficients = expected[date].coefficients;
      const double tolerance = GetParam() == "cpu" ? 0 : 1e-6 * std::sqrt(dot(coefficients, coefficients));
      EXPECT_THAT(found.at(date).coefficients, testing::Pointwise(testing::DoubleNear(tolerance), coefficients));
    }
  }
}

// Only on its later dates do enough of the pilot's paths have a choice to show their spread.
TEST_P(RuleTraining, APutFarFromTheMoneyIsNeverExercisedForLittle) {
  for (const std::string seed : {"2", "4"}) {
    const Option option{.spot = 100, .strike = 70, .rate = 0.05};
    const Job job = job_of(option.job("exercise = 'american'"), {"simulation.seed=" + seed});
    const std::vector<ExerciseRule> rules = trained({&job, 1}, this_backend()).at(0).back();
    for (const ExerciseRule& rule : std::span(rules).first(rules.size() - 20)) {
      const double z = (69.5 - rule.centres.at(0)) * rule.scales.at(0);
      const auto horner = [u = z / std::hypot(1, z)](double sum, double coefficient) { return sum * u + coefficient; };
      EXPECT_LE(std::accumulate(rule.coefficients.rbegin(), rule.coefficients.rend(), 0.0, horner), 0);
    }
  }
}

PATHFOLD_ON_EACH_BACKEND(RuleTraining);

}  // namespace
}  // namespace pathfold::test
