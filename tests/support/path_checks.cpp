#include <cmath>
#include <limits>
#include <random>

#include "program/builder.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

constexpr Stream kCheckedStream{0xfedcba9876543210, Purpose::pilot};

// The bounds of docs/accuracy.md: |error| <= epsilon (relative |result| + absolute).
double allowed_error(Op op, Precision precision, double a, double result) {
  const bool is_single = precision == Precision::single;
  const double epsilon = is_single ? 0x1p-23 : 0x1p-52;
  const double smallest = is_single ? 0x1p-125 : 0x1p-1021;
  const auto bound = [&](double relative, double absolute = 0) {
    return epsilon * (relative * std::abs(result) + absolute) + smallest;
  };
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::multiply_add: return bound(0.51);
    case Op::reciprocal:
    case Op::sqrt:
    case Op::sin:
    case Op::cos: return bound(2);
    case Op::expm1: return bound(4);
    case Op::exp: return bound(2 + (is_single ? std::abs(a) : 0));
    case Op::log: return bound(4, is_single ? 2 : 0);
    case Op::log1p: return bound(4, is_single && std::abs(a) >= 0.0625 ? 2 : 0);
    case Op::normal_cdf: return bound(8 + a * a);
    case Op::tail_exponent: return bound(4, is_single ? 3 * (1 + result * result) : 32);
    default: return 0;
  }
}

std::vector<double> operands_to_try(Precision precision) {
  const double infinity = std::numeric_limits<double>::infinity();
  std::vector<double> values;
  for (int copy = 0; copy < 16; ++copy)
    values.insert(values.end(), {0, 0, 1, -1, 2, infinity, -infinity, std::nan("")});
  std::mt19937_64 random(5);
  std::uniform_real_distribution<double> unit(-1, 1);
  const double widest = precision == Precision::single ? 85 : 700;
  for (int i = 0; i < 300; ++i) {
    values.insert(values.end(), {8 * unit(random), 1 + std::pow(unit(random), 5), std::pow(unit(random), 9),
                                 widest * unit(random), std::copysign(std::exp(widest * unit(random)), unit(random))});
  }
  if (precision == Precision::single) {
    for (double& value : values) value = static_cast<float>(value);
  }
  return values;
}

}  // namespace

void expect_paths_like_reference(Backend& backend, const Program& program) {
  const Kernel kernel = lower(program);
  const PathRange range{kRoundPaths, 2 * kRoundPaths + 3};
  const std::vector<double> found = backend.load(kernel, Precision::double_)->sample(kCheckedStream, range);
  for (u64 path = 0; path < range.size(); path += 27) {
    const std::vector<double> expected = reference_outputs(program, kCheckedStream, range.first + path);
    for (std::size_t output = 0; output < expected.size(); ++output) {
      ASSERT_NEAR(found[output * range.size() + path], expected[output], 1e-11) << "output " << output << " of\n"
                                                                                << listing(kernel);
    }
  }
}

void expect_each_operation_like_its_meaning(Backend& backend, Precision precision) {
  constexpr u64 kPaths = 8192;
  constexpr int kOperations = static_cast<int>(Op::literal);
  const std::vector<double> operands = operands_to_try(precision);
  Builder builder(1);
  std::array<Value, 3> drawn;
  for (Value& operand : drawn) {
    operand = lookup(builder.parameter(operands), floor(builder.uniform() * static_cast<double>(operands.size())));
    builder.output(operand);
  }
  for (int row = 0; row < kOperations; ++row) builder.output(Builder::combine(static_cast<Op>(row), 1, drawn));
  const Kernel kernel = lower(std::move(builder).finish());
  const std::vector<double> values = backend.load(kernel, precision)->sample(kCheckedStream, {0, kPaths});

  for (int row = 0; row < kOperations; ++row) {
    const auto op = static_cast<Op>(row);
    for (u64 path = 0; path < kPaths; ++path) {
      const double a = values[path];
      const double b = values[kPaths + path];
      const double c = values[2 * kPaths + path];
      const double found = values[(3 + row) * kPaths + path];
      if (op == Op::tail_exponent && std::isnan(a)) continue;
      const double exact = evaluate(op, a, b, c);
      const double expected =
          precision == Precision::single && std::isinf(static_cast<float>(exact)) ? static_cast<float>(exact) : exact;
      const bool holds =
          std::isnan(expected)
              ? std::isnan(found)
              : found == expected || (std::isfinite(expected) &&
                                      std::abs(found - expected) <= allowed_error(op, precision, a, expected));
      if (holds) continue;
      ADD_FAILURE() << name_of(op) << "(" << a << ", " << b << ", " << c << ") = " << found << ", off by "
                    << found - expected << " in " << name_of(precision);
      break;
    }
  }
}

void expect_documented_draws(Backend& backend, Precision precision) {
  Builder builder(3);
  const std::array steps{0, 1, 2};
  builder.output_on_steps(builder.uniform(), steps);
  builder.output_on_steps(element(builder.normal(6), 4), steps);
  const Kernel kernel = lower(std::move(builder).finish());
  const std::unique_ptr<Executable> executable = backend.load(kernel, precision);
  const bool is_single = precision == Precision::single;
  // The ranges cross 2^32 paths and 2^32 Philox calls, and reach the most paths that a job may have.
  for (const u64 end : {2 * kRoundPaths, (u64{1} << 32) + kRoundPaths, (u64{1} << 34) + kRoundPaths,
                        (u64{1} << 35) + kRoundPaths, u64{1} << 53}) {
    const PathRange range{end - 2 * kRoundPaths, end};
    const std::vector<double> values = executable->sample(kCheckedStream, range);
    for (const int step : steps) {
      for (u64 i = 0; i < range.size(); ++i) {
        const u64 path = range.first + i;
        // In double precision this says that each word is the same.
        ASSERT_NEAR(values[step * range.size() + i], reference_uniform(kCheckedStream, path, step, 0),
                    is_single ? 0x1p-23 : 0);
        const double radius = std::hypot(reference_normal(kCheckedStream, path, step, 5),
                                         reference_normal(kCheckedStream, path ^ 1, step, 5));
        ASSERT_NEAR(values[(3 + step) * range.size() + i], reference_normal(kCheckedStream, path, step, 5),
                    is_single ? 1e-6 * radius + 3e-7 / radius : 1.5e-15 * radius);
      }
    }
  }
}

}  // namespace pathfold::test
