// Tangents against differences of a plain evaluation, and adjoints against tangents.
#include <algorithm>
#include <cmath>
#include <random>

#include "risk/derived_outputs.hpp"
#include "risk/tangents.hpp"
#include "support/pricing.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

// Whole numbers are flags and indices, and stay.
DataSlopes random_slopes(const Program& program, std::mt19937& random) {
  DataSlopes slopes;
  for (int entry = 0; entry < std::ssize(program.data); ++entry) {
    const bool moves = random() % 3 > 0;
    for (int i = 0; i < std::ssize(program.data[entry]) && moves; ++i) {
      if (program.data[entry][i] == std::floor(program.data[entry][i])) continue;
      slopes[entry].elements.push_back(i);
      slopes[entry].slopes.push_back(std::uniform_real_distribution(-1.0, 1.0)(random));
    }
  }
  return slopes;
}

Program moved(Program program, const DataSlopes& input, double by) {
  for (const auto& [entry, sparse] : input) {
    for (std::size_t i = 0; i < sparse.slopes.size(); ++i)
      program.data[entry][sparse.elements[i]] += by * sparse.slopes[i];
  }
  return program;
}

// Adds an output for the tangent of each final one, and returns the outputs as {value, tangent}.
std::vector<std::pair<int, int>> output_tangents(Builder& builder, const Program& program, const DataSlopes& input) {
  std::vector<std::pair<int, int>> pairs;
  for (const int tally : program.final_tallies) {
    const auto [condition, value, output] = program.nodes[tally].args;
    pairs.emplace_back(program.nodes[output].literal,
                       builder.output(add_tangents(builder, input, std::array{value})[0]));
  }
  return pairs;
}

void expect_tangents_like_differences(const Program& program, const DataSlopes& input) {
  constexpr double kStep = 1e-6;
  Builder builder(program);
  const auto pairs = output_tangents(builder, program, input);
  for (u64 path = 0; path < 2; ++path) {
    const std::vector<double> found = reference_outputs(builder.program(), {}, path);
    const std::vector<double> above = reference_outputs(moved(program, input, kStep), {}, path);
    const std::vector<double> below = reference_outputs(moved(program, input, -kStep), {}, path);
    for (const auto& [value, tangent] : pairs) {
      const double expected = (above[value] - below[value]) / (2 * kStep);
      ASSERT_NEAR(found[tangent], expected, 1e-6 * (1 + std::abs(expected))) << "output " << value;
    }
  }
}

TEST(Tangents, EachOperationHasItsDerivative) {
  for (int row = 0; row < static_cast<int>(Op::literal); ++row) {
    const auto op = static_cast<Op>(row);
    SCOPED_TRACE(name_of(op));
    Builder builder(1);
    const Value noise = 0.01 * builder.uniform();
    std::array<Value, 3> operands;
    for (int i = 0; i < operand_count(op); ++i) operands[i] = builder.parameter({0.3 + 0.4 * i, 1.9 - 0.7 * i}) + noise;
    builder.output(reduce(Op::multiply, apply(op, operands[0], operands[1], operands[2])));
    std::mt19937 random(row);
    for (int trial = 0; trial < 4; ++trial) {
      expect_tangents_like_differences(builder.program(), random_slopes(builder.program(), random));
    }
  }
}

TEST(Tangents, OfRandomProgramsEqualDifferences) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Program program = random_program(seed);
    ASSERT_NO_FATAL_FAILURE(expect_tangents_like_differences(program, random_slopes(program, random)));
  }
}

TEST(Tangents, AnArmThatIsNotTakenAddsNoNaN) {
  Builder builder(1);
  const Value x = builder.parameter(0.5) * builder.normal();
  builder.output(select(x > 0, exp(sqrt(x)), x) + sqrt(max(x, 0)) +
                 reduce(Op::multiply, concat(std::array{max(x, 0), x})));
  const DataSlopes input{{0, {{0}, {1.0}}}};
  Builder extended(builder.program());
  const int tangent = output_tangents(extended, builder.program(), input)[0].second;
  for (u64 path = 0; path < 16; ++path)
    EXPECT_TRUE(std::isfinite(reference_outputs(extended.program(), {}, path)[tangent]));
  expect_tangents_like_differences(builder.program(), input);
}

class Adjoints : public OnEachBackend {
 protected:
  // Two inputs, and a last round that is not full.
  static void expect_like_tangents(const Program& program, unsigned seed, Precision precision, double tolerance) {
    std::mt19937 random(seed);
    Derivation derivation{{random_slopes(program, random), random_slopes(program, random)}};
    Builder builder(program);
    std::vector<int> tangents;
    for (const int input : {0, 1}) {
      for (const auto& [value, tangent] : output_tangents(builder, program, derivation.inputs[input])) {
        tangents.push_back(tangent);
        derivation.outputs.push_back({builder.output(0), {{value, input}}});
      }
    }
    const Kernel kernel = lower(with_derived_outputs(std::move(builder).finish(), derivation, {}));
    const std::vector<Centring> centring(kernel.outputs);
    const auto executable = this_backend().load(kernel, precision);
    const std::array ranges{PathRange{0, 2700}, PathRange{0, 1024}, PathRange{1024, 2700}};
    std::vector<Sums> sums = executable->sum({}, ranges, 1024, centring);
    EXPECT_EQ(sums[0], sums[1] += sums[2]);
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      const auto size = static_cast<double>(std::sqrt(2700 * sums[0].total(tangents[i], 2)));
      ASSERT_NEAR(sums[0].total(derivation.outputs[i].output, 1), sums[0].total(tangents[i], 1), tolerance * (size + 1))
          << i;
    }
  }
};
PATHFOLD_ON_EACH_BACKEND(Adjoints);

TEST_P(Adjoints, OfRandomProgramsEqualTheirTangents) {
  // A GPU scatters into tables with 21 bits.
  const bool is_cpu = GetParam() == "cpu";
  for (unsigned seed = is_cpu ? 0 : 5; seed < (is_cpu ? 48 : 8); ++seed) {
    SCOPED_TRACE(seed);
    ASSERT_NO_FATAL_FAILURE(
        expect_like_tangents(random_program(seed), seed, Precision::double_, is_cpu ? 1e-11 : 1e-6));
  }
}

TEST_P(Adjoints, ReachEveryEntryOfALongTable) {
  Builder builder(3);
  std::vector<double> entries;
  for (int i = 0; i < 3000; ++i) entries.push_back(std::sin(i + 0.5));
  const Value table = builder.parameter(entries);
  const Value index = floor(3200 * builder.uniform() - 100);
  const Builder::State state = builder.carry(builder.parameter(0.5));
  builder.advance(state,
                  builder.current(state) * lookup(table, index) + exp(builder.normal()) * lookup(table, index + 1));
  builder.output(builder.last(state));
  for (unsigned seed = 0; seed < 3; ++seed) expect_like_tangents(builder.program(), seed, Precision::single, 1e-5);
}

}  // namespace
}  // namespace pathfold::test
