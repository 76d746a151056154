// Greeks keep each path's exercise date, so they show where a rule misplaces its boundary.
#include "tests/exercise/options.hpp"

namespace pathfold::test {
namespace {

class ExerciseGreeks : public Exercise {};

const std::vector<std::string> kDeltas{"simulation.greeks=['delta']", "simulation.paths=2097152"};

double sum_of_greeks(const TradeResult& trade) {
  double sum = 0;
  for (const GreekResult& greek : trade.greeks) sum += greek.value.mean;
  return sum;
}

// Near maturity its paths are spread far wider than the bend of the gain.
TEST_P(ExerciseGreeks, APutThatIsExercisedLateHasATreesDelta) {
  const std::string job =
      Option{.spot = 100, .strike = 100, .maturity = 2, .rate = 0.08}.job("exercise = 'american'\nexercise_from = 1.5");
  const TradeResult tree = priced(job + "method = 'binomial'\nsteps = 2000", kDeltas);
  const TradeResult simulated = priced(job + "training_paths = 65536", {kDeltas[0], kDeltas[1], "simulation.seed=5"});
  EXPECT_TRUE(agrees(simulated.price, tree.price.mean));
  EXPECT_TRUE(agrees(simulated.greeks.at(0).value, sum_of_greeks(tree), 0.002 * std::abs(sum_of_greeks(tree)), 3));
}

// A bump decides again on each path, so it feels a misplaced boundary only in the second order. Its standard error is
// 0.0012 here, and a boundary that is only fitted is off by 0.006.
TEST_P(ExerciseGreeks, DeltasEqualBumpsWhereNoPolynomialFitsTheGain) {
  std::string job = "[simulation]\npaths = 1\nsteps_per_year = 6\n[market]\nrate = 0.08\ncorrelation = 0.9\n";
  for (const std::string name : {"A", "B"}) {
    job += "[asset." + name +
           "]\nmodel = 'heston'\nspot = 100\nv0 = 0.04\ntheta = 0.04\nkappa = 1.5\nxi = 0.6\nrho = -0.7\n";
  }
  job +=
      "[[trade]]\nid = 't'\ntype = 'basket'\nassets = ['A', 'B']\nweights = [0.5, 0.5]\noption = 'put'\nstrike = 110\n"
      "maturity = 2\nexercise = 12\ntraining_paths = 131072\n";
  EXPECT_NEAR(sum_of_greeks(priced(job, kDeltas)),
              sum_of_greeks(priced(job, {kDeltas[0], kDeltas[1], "simulation.greek_method=bump"})), 0.003);
}

TEST_P(ExerciseGreeks, AnIssuersDeltaMirrorsAHolders) {
  const auto delta_of = [](const std::string& statement) {
    const std::string job = Option().script("schedules = {dates = 20}\ntraining_paths = 32768", statement);
    return sum_of_greeks(priced(job, {kDeltas[0]}));
  };
  EXPECT_NEAR(delta_of("on dates { if spot < 40 { exercise spot - 40 by issuer } }"),
              -delta_of("on dates { if spot < 40 { exercise 40 - spot } }"), 1e-6);
}

PATHFOLD_ON_EACH_BACKEND(ExerciseGreeks);

}  // namespace
}  // namespace pathfold::test
