// Scripts against the built-in products: the same prices on the same paths, and no more work per step.
#include "core/files.hpp"
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

std::string example_with_few_paths(const std::string& name) {
  std::string text = read_file("configs/" + name + ".toml");
  const std::size_t paths = text.find("\npaths = ");
  text.replace(paths, text.find('\n', paths + 1) - paths, "\npaths = 5000");
  if (const std::size_t file = text.find("script_file"); file != std::string::npos) {
    text.replace(file, text.find('\n', file) - file, "script = '''" + read_file("configs/phoenix.payoff") + "'''");
  }
  return text;
}

void expect_same(const TradeResult& script, const TradeResult& built_in) {
  EXPECT_GT(built_in.price.std_error, 0);
  EXPECT_NEAR(script.price.mean, built_in.price.mean, 1e-11 * built_in.price.mean);
  EXPECT_NEAR(script.price.std_error, built_in.price.std_error, 1e-9 * built_in.price.std_error);
  for (const NamedEstimate& output : script.outputs) {
    EXPECT_NEAR(output.value.mean, output_of(built_in, output.name).mean, 1e-12) << output.name;
  }
}

class ExampleTwin : public testing::TestWithParam<std::string> {};

TEST_P(ExampleTwin, HasTheSamePrice) {
  const Results built_in = price(example_with_few_paths(GetParam()));
  const Results script = price(example_with_few_paths("script_" + GetParam()));
  ASSERT_EQ(script.trades.size(), built_in.trades.size());
  for (std::size_t i = 0; i < script.trades.size(); ++i) expect_same(script.trades[i], built_in.trades[i]);
}

TEST_P(ExampleTwin, DoesNoMoreWork) {
  const std::string built_in = example_with_few_paths(GetParam());
  const std::string script = example_with_few_paths("script_" + GetParam());
  for (const Op op : {Op::exp, Op::log, Op::divide}) EXPECT_LE(count_in_loop(script, op), count_in_loop(built_in, op));
  // The cost counts a region on every step, also one that few steps enter.
  EXPECT_LE(cost_per_path(make_plan(job_of(script)).kernel), 1.10 * cost_per_path(make_plan(job_of(built_in)).kernel));
}

INSTANTIATE_TEST_SUITE_P(Scripts, ExampleTwin, testing::Values("asian", "barrier", "autocall"),
                         [](const auto& test) { return test.param; });

// Both trades are in one job, so they share their paths.
void expect_twins(const std::string& market, const std::string& built_in, const std::string& script,
                  const std::string& keys) {
  const Results results = price(market + script_trade(script, keys) + "[[trade]]\nid = 'b'\nmaturity = 1\n" + built_in);
  expect_same(results.trades[0], results.trades[1]);
}

TEST(Twins, TheSketchIsAnAutocallable) {
  expect_twins(moving_market("[asset.B]\nmodel = 'black_scholes'\nspot = 50\nvol = 0.2"), R"(type = "autocall"
assets = ["A", "B"]
initial = [100, 50]
notional = 100
observations = 4
coupon = 0.02
coupon_level = 0.8
call_level = 1.05
knock_in = 0.7)",
               R"(owed = 0
on obs {
  worst = min(spot / initial)
  owed = owed + coupon
  if worst >= coupon_level { pay owed; owed = 0 }
  if worst >= call_level { pay 100; stop }
}
on maturity { pay if worst >= protection then 100 else 100 * worst })",
               R"(assets = ["A", "B"]
schedules = { obs = 4 }
parameters = { initial = [100, 50], coupon = 2, coupon_level = 0.8, call_level = 1.05, protection = 0.7 })");
}

TEST(Twins, SeasonedAsian) {
  expect_twins(moving_market("history = { times = [-0.5, -0.25], values = [90, 120] }"),
               "type = 'asian'\noption = 'call'\nstrike = 100\nfixings = [-0.5, -0.25, 0, 0.5, 1]",
               "sum = 0; on obs { sum += spot }  on maturity { pay max(sum / count(obs) - 100, 0) }",
               "schedules = { obs = [-0.5, -0.25, 0, 0.5, 1] }");
}

TEST(Twins, ForwardStart) {
  expect_twins(moving_market(), "type = 'forward_start'\noption = 'call'\nstart = 0.25\nmoneyness = 1.1",
               "strike = 1.1 * spot(start); on maturity { pay max(spot - strike, 0) }", "start = 0.25");
}

TEST(Twins, ContinuousLookback) {
  expect_twins(moving_market(), "type = 'lookback'\noption = 'call'\nmonitoring = 'continuous'",
               "low = spot(today); throughout { low = min(low, lowest_spot) }  on maturity { pay spot - low }", "");
}

TEST(Twins, ContinuousBarrierOnOneOfSeveralAssets) {
  expect_twins(moving_market("[asset.B]\nmodel = 'black_scholes'\nspot = 50\nvol = 0.2"),
               "type = 'barrier'\nasset = 'B'\noption = 'put'\nstrike = 50\nknock = 'up_out'\nbarrier = 60\nmonitoring "
               "= 'continuous'",
               "p = 1; throughout { p *= stays_below(60)[B] }  on maturity { pay p * max(50 - spot[B], 0) }",
               "assets = ['A', 'B']");
}

TEST(Twins, DoubleBarrier) {
  expect_twins(moving_market(),
               "type = 'double_barrier'\noption = 'call'\nstrike = 90\nknock = 'out'\nlower = 70\nupper = 140\n"
               "monitoring = 'continuous'",
               "p = 1; throughout { p *= stays_between(70, 140) }  on maturity { pay p * max(spot - 90, 0) }", "");
}

TEST(Twins, BothExtremesTogetherMatchTheExactDoubleBarrier) {
  const auto untouched = [](const std::string& block) {
    return price(moving_market() + script_trade("p = 1; throughout { " + block + " }  on maturity { pay p }"))
        .trades[0]
        .price;
  };
  const Estimate drawn = untouched("if lowest_spot <= 80 or highest_spot >= 125 { stop }");
  const Estimate exact = untouched("p *= stays_between(80, 125)");
  EXPECT_NEAR(drawn.mean, exact.mean, 4 * std::hypot(drawn.std_error, exact.std_error));
}

TEST(Work, ComparingTheSpotOrTakingItsLogarithmNeedsNoExponential) {
  const auto costly = [](const std::string& statement) {
    const std::string job =
        moving_market() +
        script_trade("x = 0; level = 0.8 * spot(start); on obs { " + statement + " }  report x", "schedules.obs = 50");
    return count_in_loop(job, Op::exp) + count_in_loop(job, Op::log);
  };
  EXPECT_EQ(costly("x += spot"), 1);
  EXPECT_EQ(costly("x += log(spot)"), 0);
  EXPECT_EQ(costly("if spot < level * exp(time) { x = 1 }"), 0);
  EXPECT_EQ(costly("unread = exp(spot); x += 1"), 0);
}

}  // namespace
}  // namespace pathfold::test
