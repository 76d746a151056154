// Each mistake in a script gets one message, at the right place.
#include "script/parser.hpp"
#include "script_jobs.hpp"

namespace pathfold::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Mistake {
  std::string name;
  std::string script;  // one line, with @ before the place of the caret
  std::string message;
  std::string keys = "";
};

void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.name; }

std::string problems_of_script(const std::string& script, const std::string& keys = "") {
  return problems_in(kStillMarket + script_trade(script, "assets = ['A', 'B']\n" + keys));
}

class ScriptMistake : public testing::TestWithParam<Mistake> {};

TEST_P(ScriptMistake, IsShownOnceWithACaret) {
  std::string script = GetParam().script;
  const std::size_t column = script.find('@');
  script.erase(column, 1);
  const std::string problems = problems_of_script(script, GetParam().keys);
  EXPECT_THAT(problems, StartsWith(fmt::format("job.toml:20:{}: trade[1].script: ", column + 1)));
  EXPECT_THAT(problems, HasSubstr(GetParam().message));
  EXPECT_THAT(problems, testing::EndsWith(fmt::format("\n    {}\n    {}^", script, std::string(column, ' '))));
  EXPECT_EQ(std::ranges::count(problems, '\n'), 2) << problems;
}

const std::string kObs = "schedules.obs = 4\n";

// clang-format off
INSTANTIATE_TEST_SUITE_P(Scripts, ScriptMistake, testing::ValuesIn(std::vector<Mistake>{
  {"missing_value", "on maturity { pay 1 + @}", "expected a value, found '}'"},
  {"missing_brace", "on maturity { pay 1@", "expected a statement or '}', found the end"},
  {"missing_bracket", "on maturity { pay max(1, 2 @}", "expected ',' or ')'"},
  {"missing_else", "report x = if 1 then 2@", "expected 'else'"},
  {"single_equals", "on maturity { if 1 @= 1 { pay 1 } }", "equality is written =="},
  {"c_style_and", "on maturity { if 1 @&& 1 { pay 1 } }", "and, or, not"},
  {"python_power", "report x = 2 *@* 3", "a power is written ^"},
  {"percent", "report x = 5@%", "write 5% as 0.05"},
  {"chained_comparison", "report x = 1 < 2 @< 3", "do not chain"},
  {"date_in_text", "report x = time > @2027-10-15", "a date cannot stand in the text"},
  {"thousands", "report x = max(1,@000, 2)", "cannot start with 0"},
  {"bad_number", "report x = @2x", "expected a number such as"},
  {"huge_number", "report x = @1e999", "outside the range"},
  {"keyword_as_name", "report x = @stop", "the keyword 'stop'"},
  {"undated_pay", "@pay 1", "needs a date"},
  {"exercise_without_date", "@exercise 1", "needs a date"},
  {"exercise_throughout", "throughout { @exercise 1 }", "needs dates"},
  {"exercise_by_stranger", "on maturity { exercise 1 by @bank }", "expected 'holder' or 'issuer'"},
  {"unknown_name", "report x = @strke", "unknown name \"strke\"; did you mean \"strike\"?", "parameters.strike = 1"},
  {"unknown_function", "report x = @sqr(2)", "did you mean \"sqrt\"?"},
  {"unknown_schedule", "on @osb { pay 1 }", "did you mean \"obs\"?", kObs},
  {"unknown_asset", "report x = spot[@C]", "unknown asset of this trade \"C\""},
  {"unknown_state", "report x = state.@v[A]", "unknown state variable \"v\""},
  {"asset_zero", "report x = spot[@0]", "from 1 to 2"},
  {"arguments", "report x = @exp(1, 2)", "takes 1 argument, found 2"},
  {"reduction_arguments", "report x = @sum(1, 2)", "takes 1 argument, found 2"},
  {"set_parameter", "@k = 2; report k", "cannot be set", "parameters.k = 1"},
  {"schedule_as_value", "report x = @obs", "count(obs)", kObs},
  {"parameter_as_schedule", "on @k { pay 1 }", "is a parameter", "parameters.k = 1"},
  {"pay_array", "on maturity { pay @spot }", "a payment must be one number"},
  {"report_array", "x = 0; on maturity { x += spot } report @x", "a report must be one number"},
  {"array_condition", "on maturity { if spot @> 1 { pay 1 } }", "any or all"},
  {"reduce_number", "report x = @min(3)", "is given one number"},
  {"never_set_first", "on obs { @x += 1 } report x", "read before it is sure to be set", kObs},
  {"set_in_one_branch", "on obs { if time > 1 { x = 1 }; pay @x }", "read before", kObs},
  {"set_later", "on maturity { x = 1 } on obs { pay @x }", "read before", kObs},
  {"set_after_stop", "on obs { stop } on maturity { x = 1 } report @x", "when the trade stops", kObs},
  {"misspelt_assignment", "owed = 1; on obs { pay owed; @owde = 0 }", "did you mean \"owed\"?", kObs},
  {"future", "on obs { pay spot(@maturity)[A] }", "looks into the future", kObs},
  {"future_in_opening", "x = spot(@maturity); on obs { pay x[A] }", "before the first block runs", kObs},
  {"spot_of_schedule", "report x = spot(@obs)", "expected a single date", kObs},
  {"undated_spot", "x = @spot; report y = x[A]", "spot(today)"},
  {"block_after_maturity", "on @late { pay 1 }", "after the maturity", "dates.late = 2"},
  {"pay_before_fixing", "on obs { pay 1 on @half }", "comes before its fixing", kObs + "dates.half = 0.5"},
  {"payment_count", "on obs { pay 1 on @d }", "has 2 dates; expected one, or 4", kObs + "dates.d = [2, 3]"},
  {"negative_lag", "on maturity { pay 1 after @lag }", "expected a lag", "parameters.lag = -1"},
  {"per_date_elsewhere", "on today { pay @c }", "only on the dates of", "schedules.obs = 1\nparameters.c = { on = 'obs', values = [1] }"},
  {"no_result", "@x = 1", "no `pay` and no `report`"},
  {"reported_twice", "report x = 1; report @x = 2", "reported twice"},
  {"extreme_on_dates", "report x = @lowest_spot[A]", "needs continuous monitoring"},
  {"spot_throughout", "throughout { if @spot[A] < 1 { stop } } report x = 1", "only at the time steps"},
  {"sum_throughout", "n = 0; throughout { n @+= 1 } report n", "number of time steps"},
  {"decay_throughout", "n = 1; throughout { n @*= 0.9 } report n", "number of time steps"},
  {"long_sum_throughout", "n = 0; throughout { n = n @+ 1 + 2 } report n", "number of time steps"},
  {"mean_throughout", "n = 0; throughout { n = (n @+ lowest_spot[A]) / 2 } report n", "number of time steps"},
  {"count_throughout", "n = 0; throughout { n = if lowest_spot[A] < 9 then n @+ 1 else n } report n", "number of time steps"},
  {"else_count_throughout", "n = 0; throughout { n = if lowest_spot[A] < 9 then n else 1 @+ n } report n", "number of time steps"},
  {"pay_throughout", "throughout { @pay 1 }", "happens once"},
  {"watch_all_assets", "throughout { if any(@lowest_spot < 1) { stop } } report x = 1", "for one asset"},
  {"watch_two_assets", "throughout { if lowest_spot[A] < @lowest_spot[B] { stop } } report x = 1", "for one asset"},
  {"window", "throughout @obs { stop } report x = 1", "needs two dates", kObs},
}), [](const auto& test) { return test.param.name; });
// clang-format on

TEST(Messages, NameTheKeyThatIsWrongOrUnused) {
  const auto expect = [](const std::string& keys, const std::string& message) {
    EXPECT_THAT(problems_of_script("report x = 1", keys), HasSubstr(message));
  };
  expect("parameters.k = 1", "parameters.k: the script never uses it");
  expect(kObs, "schedules.obs: the script never uses it");
  expect("start = 0.5", "start: the script never uses it");
  expect("payment = 2", "payment: has no effect");
  expect("parameters.k = [1, 2, 3]", "has 3 values; expected 2, one for each asset");
  expect(kObs + "parameters.k = { on = 'obs', values = [1] }", "has 1 values; expected 4, one for each date");
  expect("parameters.spot = 1", "already has a meaning");
  expect("parameters.call-level = 1", "cannot be a name");
  expect("schedules.obs = []", "is empty");
  expect("script_file = 'x'", "only one of the two");
}

TEST(Messages, LeaveWatchesThatDoNotCountSteps) {
  for (const std::string value :
       {"1 - (1 - n) * stays_above(90)[A]", "if lowest_spot[A] < 90 then 1 else n", "min(n + (lowest_spot[A] < 90), 1)",
        "if n + 1 > 1 then 1 else lowest_spot[A] < 90"}) {
    EXPECT_EQ(problems_of_script("n = 0; throughout { n = " + value + " } report n"), "") << value;
  }
}

TEST(Messages, ListEveryProblem) {
  const std::string problems =
      problems_of_script("on maturity {\npay alpha\npay spot\npay y\ny = 1 }", "parameters.k = 1");
  for (const char* part : {":21:5:", ":22:5:", ":23:5:", "parameters.k"}) EXPECT_THAT(problems, HasSubstr(part));
}

TEST(Messages, PointIntoEveryKindOfTomlString) {
  const auto place_of = [](const std::string& line, const std::string& start = "") {
    const std::string problems =
        problems_in(start + kStillMarket + "[[trade]]\nid = 's'\ntype = 'script'\nasset = 'A'\nmaturity = 1\n" + line);
    return problems.substr(0, problems.find(": "));
  };
  EXPECT_EQ(place_of("script = 'report x = ?'"), "job.toml:20:22");
  EXPECT_EQ(place_of("script = 'report x = ?'", "\xEF\xBB\xBF"), "job.toml:20:22");
  EXPECT_EQ(place_of(R"(script = "# \u00e9\"\n\treport x = ?")"), "job.toml:20:36");
  EXPECT_EQ(place_of("script = \"# \xC3\xA9\\nreport x = ?\""), "job.toml:20:27");
  EXPECT_EQ(place_of("script = '''report x = ?'''"), "job.toml:20:24");
  EXPECT_EQ(place_of("script = \"\"\"\r\n\r\n# a\r\n  report x = ?\r\n\"\"\""), "job.toml:23:14");
  EXPECT_EQ(place_of("script = \"\"\"\nreport x = \\\n\n   1 + \\ \n ?\"\"\""), "job.toml:24:2");
  EXPECT_EQ(place_of("script = '''\n# \\\nreport x = ?'''"), "job.toml:22:12");
}

TEST(Messages, HoldNoControlCharactersAndStayShort) {
  const std::string job =
      kStillMarket + "[[trade]]\nid = 's'\ntype = 'script'\nasset = 'A'\nmaturity = 1\nscript_file = 'p'";
  const auto problems_of_file = [&](const std::string& text) {
    return problems_in(JobInput{"j", job, {}, {{"p", text}}});
  };
  const std::string problems = problems_of_file(std::string(5000, ' ') + "\x1b[2J" + std::string(5000, 'x'));
  EXPECT_THAT(problems, StartsWith("p:1:5001: "));
  EXPECT_EQ(problems.find('\x1b'), std::string::npos);
  EXPECT_LT(problems.size(), 500U);
  EXPECT_THAT(problems_of_file("report x = \xE2\x88\x92 1"), HasSubstr("typographic"));
  EXPECT_THAT(problems_of_file(std::string("\xFF\xFEo\0n\0", 6)), HasSubstr("UTF-16"));
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Limits, AreRefused) {
  for (const char* opener : {"(", "-", "not ", "2^", "abs(", "if ", "if 1 then "}) {
    EXPECT_THAT(problems_of_script("report x = " + repeated(opener, 20000)), HasSubstr("nested more than 64"))
        << opener;
  }
  EXPECT_THAT(problems_of_script("on maturity {" + repeated("if 1 {", 20000)), HasSubstr("nested more than 64"));
  EXPECT_THAT(problems_of_script(repeated(" ", script::kMaxScriptBytes)), HasSubstr("the limit is 262144"));
  EXPECT_THAT(problems_of_script(repeated("on today {}", 257)), HasSubstr("at most 256 blocks"));
  EXPECT_THAT(problems_of_script("report " + repeated("x", 65)), HasSubstr("at most 64 characters"));
  EXPECT_THAT(problems_of_script(repeated("on obs { pay 1 }", 200), "schedules.obs = 1e6"), HasSubstr("dates in all"));
  std::string variables = "report x = 1\n";
  for (int i = 0; i <= 1024; ++i) variables += fmt::format("v{} = 1\n", i);
  EXPECT_THAT(problems_of_script(variables), HasSubstr("at most 1024 variables"));
  EXPECT_LT(problems_of_script("report x = 1" + repeated("+y", 100000)).size(), 20000U);
}

TEST(Limits, LongChainsAreNotNesting) {
  const auto worth = [](const std::string& body) {
    return price(kStillMarket + script_trade("on maturity { " + body + " }", "asset = 'A'")).trades[0].price.mean;
  };
  EXPECT_EQ(worth("pay 1" + repeated("+1", 100000)), 100001);
  EXPECT_NEAR(worth("pay spot" + repeated("+1", 100000)), 100100, 1e-6);
  EXPECT_EQ(worth("pay " + repeated("if spot < 1 then 1 else ", 10000) + "7"), 7);
  EXPECT_EQ(worth(repeated("if spot < 1 {pay 1} else ", 10000) + "{ pay 7 }"), 7);
  EXPECT_EQ(worth("pay " + repeated("(", 63) + "7" + repeated(")", 63)), 7);
}

}  // namespace
}  // namespace pathfold::test
