// The points, their normals, and the bridge.
#include <boost/random/sobol.hpp>
#include <numeric>
#include <random>
#include <set>

#include "jobs.hpp"
#include "market/correlation.hpp"
#include "random/sobol.hpp"
#include "variance/sampling.hpp"
#include "variance/sobol_draws.hpp"
#include "variance/sobol_normal.hpp"
#include "variance/sobol_table.hpp"

namespace pathfold::test {
namespace {

u32 reversed_coordinate(const std::vector<u32>& table, int dimension, u64 path) {
  const u32* sums = &table[static_cast<std::size_t>(dimension) * kSobolWords];
  u32 word = sums[path % 4];
  for (int digit = 0; digit < kSobolDigits; ++digit) word ^= sums[sobol_slot(static_cast<u32>(path / 4), digit)];
  return word;
}

TEST(SobolTable, GivesThePointsOfBoostsGenerator) {
  const std::vector<u32> table = sobol_table(kSobolDimensions);
  boost::random::sobol_engine<u32, 32> generator(kSobolDimensions);
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    // Boost leaves out the origin, and goes in the order of the Gray code.
    const u32 index = 1 + random() % ((1 << kSobolPointBits) - 1);
    generator.seed(index - 1);
    for (int dimension = 0; dimension < kSobolDimensions; ++dimension)
      ASSERT_EQ(reverse_bits(reversed_coordinate(table, dimension, index ^ index >> 1)), generator()) << dimension;
  }
}

TEST(PrincipalFactor, KeepsTheMatrixAndPutsTheLargestComponentFirst) {
  const Correlation matrix(3, {1, 0.6, 0.6, 0.6, 1, 0.6, 0.6, 0.6, 1});
  const std::vector<double> factor = matrix.principal_factor();
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_NEAR(factor[3 * i] * factor[3 * i], 2.2 / 3, 1e-6);
    for (std::size_t j = 0; j < 3; ++j)
      EXPECT_NEAR(std::inner_product(&factor[3 * i], &factor[3 * i] + 3, &factor[3 * j], 0.0), matrix(i, j), 1e-14);
  }
}

class Sobol : public OnEachBackend {
 protected:
  static std::vector<double> run(const Program& program, PathRange paths, Precision precision = Precision::double_) {
    const Kernel kernel = lower(program);
    return this_backend().load(kernel, precision)->sample({7}, paths);
  }
};

TEST_P(Sobol, EachRunOfPointsIsANetUnderAScrambleOfItsOwn) {
  Builder builder(1);
  const Value point = builder.sobol(builder.parameter(0), 2);
  for (int i = 0; i < 2; ++i) builder.output(element(point, i));
  Program program = std::move(builder).finish();
  program.sobol_table = sobol_table(2);

  std::set<double> first_points;
  for (const u64 first : {u64{0}, u64{5} << 20, u64{1} << 26, u64{1} << 32, u64{1} << 34, first_of_scramble(31)}) {
    const std::vector<double> folded = run(program, {first, first + 1024});
    std::set<std::pair<int, int>> cells;
    for (u64 i = 0; i < 1024; ++i) {
      cells.emplace(std::floor(16 * folded[i]), std::floor(16 * folded[1024 + i]));
      const u64 key = scramble_key(7, 0, (first + i) / 4, 1);
      ASSERT_EQ(folded[1024 + i], scrambled<double>(reversed_coordinate(program.sobol_table, 1, first + i), key));
    }
    EXPECT_EQ(cells.size(), 1024) << first;
    EXPECT_TRUE(first_points.insert(folded[0]).second) << first;
  }
}

TEST_P(Sobol, NormalsInvertTheNormalLawInBothTails) {
  for (const Precision precision : {Precision::single, Precision::double_}) {
    Builder builder(1);
    const Value folded = select(builder.uniform() < 0.5, 1, -1) * exp(-32 * std::log(2) * builder.uniform());
    builder.output(folded);
    builder.output(normal_of_sobol(folded, precision));
    const std::vector<double> values = run(std::move(builder).finish(), {0, 4096}, precision);
    for (int i = 0; i < 4096; ++i) {
      const double z = values[4096 + i];
      ASSERT_LE(z * values[i], 0);
      const double error = (gaussian_cdf(-std::abs(z)) - std::abs(values[i]) / 2) / std::exp(-z * z / 2) * 2.507;
      ASSERT_NEAR(error, 0, precision == Precision::single ? 3e-6 : 5e-11) << z;
    }
  }
}

// On uneven grids: with halvings alone, with forward steps, past the last dimension, and with no room for a bridge.
TEST_P(Sobol, TheBridgeGivesIndependentStandardNormals) {
  constexpr u64 kPaths = 2048;
  for (const auto& [steps, width] : {std::pair(2, 1), {5, 2}, {45, 1}, {45, 100}, {14, 300}}) {
    std::vector<double> times{0};
    for (int i = 0; i < steps; ++i) times.push_back(times.back() + (i % 3 == 0 ? 0.5 : 0.01 * i));
    std::vector<int> all(steps);
    std::iota(all.begin(), all.end(), 0);
    Builder builder(steps);
    builder.output_on_steps(element(builder.normal(width), width - 1), all);
    builder.output_on_steps(std::sqrt(12) * (builder.uniform() - 0.5), all);
    const std::vector<double> z =
        run(with_sobol_draws(std::move(builder).finish(), times, Precision::double_), {0, kPaths});
    for (int i = 0; i < 2 * steps; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double* of_i = &z[i * kPaths];
        const double product = std::inner_product(of_i, of_i + kPaths, &z[j * kPaths], 0.0) / kPaths;
        // A few pairs of high dimensions are uneven at so few points.
        ASSERT_NEAR(product, i == j ? 1 : 0, i < steps && width <= 2 ? 0.15 : 0.4)
            << steps << " steps of " << width << ": " << i << ", " << j;
      }
    }
  }
}

// How often one strike's interval covers depends on where it falls between two points, so the strikes vary.
TEST(SobolDigitals, HaveIntervalsThatCoverAsOftenAsTheyShould) {
  int covered = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const double strike = 90 + 0.05 * seed;
    const Estimate found = price(job_text(kLognormal, {option("digital", strike, ", cash = 1")}),
                                 simulation({"sampler=sobol", fmt::format("seed={}", seed)}))
                               .portfolio;
    covered += static_cast<int>(found.low <= digital_call(strike) && digital_call(strike) <= found.high);
  }
  EXPECT_GE(covered, 368);
  EXPECT_LE(covered, 392);
}

TEST_P(Sobol, LeavesTheFillOfARoughPayoffToPhilox) {
  const std::string note =
      R"(type = "autocall", assets = ["A", "B"], observations = 4, coupon = 0.02, call_level = 1, )"
      R"(knock_in = 0.6, monitoring = 52)";
  const Results rough = price(job_text(kLognormal, {note}), simulation({"sampler=sobol"}), this_backend());
  EXPECT_EQ(rough.accumulators.tuning.plain_fill, std::vector{1});
  const Estimate plain = price(job_text(kLognormal, {note}, 1 << 19)).portfolio;
  EXPECT_TRUE(agrees(rough.portfolio, plain.mean, 4 * plain.std_error));

  const std::string smooth = job_text(kLognormal, {option("asian", 100, ", fixings = 52")});
  EXPECT_TRUE(price(smooth, simulation({"sampler=sobol"})).accumulators.tuning.plain_fill.empty());
}

// Its dates are the bridge's eighths, and the weeks between them matter little.
TEST_P(Sobol, HalvesOnceLessWhereThatCostsLittle) {
  const std::string note =
      R"(type = "autocall", assets = ["A", "B"], observations = 8, coupon = 0.02, call_level = 1, )"
      R"(knock_in = 0.5, monitoring = 48)";
  const Results wide = price(job_text(kLognormal, {note}), simulation({"sampler=sobol"}), this_backend());
  EXPECT_EQ(wide.accumulators.tuning.wide_fill, std::vector{1});
  const Estimate plain = price(job_text(kLognormal, {note}, 1 << 19)).portfolio;
  EXPECT_TRUE(agrees(wide.portfolio, plain.mean, 4 * plain.std_error));
}

PATHFOLD_ON_EACH_BACKEND(Sobol);

}  // namespace
}  // namespace pathfold::test
