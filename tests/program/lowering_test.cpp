#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "program/builder.hpp"
#include "program/kernel.hpp"

namespace pathfold {
namespace {

static_assert(!std::is_constructible_v<bool, Value>, "a condition on a path cannot steer the host");

long count_of(const Kernel::Code& code, Op op) { return std::ranges::count(code, op, &Node::op); }

// The kernel of one state that `next` advances and whose last value is the output.
template <class Next>
Kernel walk(int steps, Next next) {
  Builder builder(steps);
  const Builder::State state = builder.carry(0);
  builder.advance(state, next(builder, builder.current(state)));
  builder.output(builder.last(state));
  return lower(std::move(builder).finish());
}

TEST(Builder, MergesEqualExpressionsAndFoldsOnlyExactOnes) {
  Builder builder(2);
  const Value z = builder.normal();
  const Value a = builder.parameter(3);
  EXPECT_TRUE((a * z).is(z * a));
  EXPECT_TRUE((1 * (z + 0) / 1).is(z));
  EXPECT_TRUE((2 * (z * a)).is((2 * a) * z)) << "the host multiplies the two factors";
  EXPECT_TRUE(select(1, z, a).is(z));
  EXPECT_EQ((Value(2) * 3 + 1).literal(), 7);
  EXPECT_FALSE((z * 0).literal()) << "a NaN must survive";
  EXPECT_FALSE(builder.normal().is(z));
  EXPECT_THROW(builder.normal(2) + builder.normal(3), std::logic_error);
}

TEST(Lowering, ComputesWhatNoPathChangesOnTheHost) {
  const Kernel kernel = walk(3, [](Builder& builder, Value x) {
    return exp(builder.parameter(2)) * x + sqrt(builder.column({1, 4, 9})) * builder.normal();
  });
  EXPECT_EQ(count_of(kernel.step, Op::exp) + count_of(kernel.step, Op::sqrt), 0);
  EXPECT_THAT(kernel.constants, testing::ElementsAre(std::exp(2.0)));
  for (int step = 0; step < 3; ++step)
    EXPECT_EQ(kernel.table.at(static_cast<std::size_t>(step) * kernel.row_size), step + 1);
}

TEST(Lowering, KeepsOneOfTheStatesThatAreAlwaysEqual) {
  Builder builder(3);
  const Value z = builder.normal();
  for (const double factor : {2, 2, 3}) {
    const Builder::State walk = builder.carry(0);
    const Builder::State sum = builder.carry(0);
    builder.advance(walk, factor * builder.current(walk) + z);
    builder.advance(sum, builder.current(sum) + builder.current(walk));
    builder.output(builder.last(sum));
  }
  EXPECT_EQ(lower(std::move(builder).finish()).state_widths.size(), 4);
}

TEST(Lowering, TheCodeDoesNotDependOnTheData) {
  const auto code_for = [](int steps, double size) {
    const std::string text = listing(walk(steps, [&](Builder& builder, Value x) {
      return max(x + builder.column(std::vector(steps, size)) * builder.normal(), builder.parameter(size));
    }));
    return text.substr(text.find("steps:"));
  };
  EXPECT_EQ(code_for(2, 0), code_for(5000, 1));
}

TEST(Lowering, AnArmThatOnlyAGuardNeedsGoesIntoItsRegion) {
  const Kernel kernel = walk(3, [](Builder& builder, Value x) {
    const Value moved = x + builder.normal();
    const Value is_due = builder.on_steps(std::array{1});
    return guard(is_due, exp(moved), moved) + guard(is_due, sin(moved), 0);
  });
  const auto position = [&](Op op) { return std::ranges::find(kernel.step, op, &Node::op); };
  EXPECT_EQ(count_of(kernel.step, Op::enter), 1);
  EXPECT_LT(position(Op::normal), position(Op::enter));
  for (const Op op : {Op::exp, Op::sin})
    EXPECT_TRUE(position(Op::enter) < position(op) && position(op) < position(Op::leave));
}

TEST(Lowering, SettlesOnlyTheRegionsThatEveryStepTreatsAlike) {
  for (const std::vector<double>& flags : {std::vector{0.0, 0.0, 0.0}, {1, 1, 1}, {0, 0, 1}, {1, 1, 0}}) {
    const Kernel kernel = with_settled_regions(
        walk(3, [&](Builder& builder, Value x) { return guard(builder.column(flags), exp(x), x) + builder.normal(); }));
    const bool is_settled = flags.front() == flags.back();
    for (const Op op : {Op::enter, Op::leave, Op::guard}) EXPECT_EQ(count_of(kernel.step, op), is_settled ? 0 : 1);
    EXPECT_EQ(count_of(kernel.step, Op::exp), std::ranges::max(flags));
  }
}

TEST(Lowering, DropsUnusedAndUnchangingStates) {
  const Kernel kernel = walk(3, [](Builder& builder, Value x) {
    const Builder::State unused = builder.carry(1);
    builder.advance(unused, builder.current(unused) * builder.uniform());
    return x + log(builder.current(builder.carry(builder.parameter(5)))) * builder.normal();
  });
  EXPECT_EQ(kernel.state_widths.size(), 1);
  EXPECT_EQ(count_of(kernel.step, Op::uniform) + count_of(kernel.step, Op::log), 0);
}

TEST(Lowering, OneStepNeedsNoLoop) {
  const Kernel kernel = walk(1, [](Builder& builder, Value x) { return x + builder.column({2}) * builder.normal(); });
  EXPECT_TRUE(kernel.step.empty());
  EXPECT_EQ(count_of(kernel.finish, Op::normal), 1);
}

}  // namespace
}  // namespace pathfold
