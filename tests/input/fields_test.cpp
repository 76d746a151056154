#include <gmock/gmock.h>

#include "input/nearest_name.hpp"
#include "input/text.hpp"
#include "snippet.hpp"

namespace pathfold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Fields, ReadsEachKindOfValue) {
  Snippet in("n = 3\nbig = 1e8\nlist = [1, 2.5]\nrows = [[1, 2], [3, 4]]\non = true\nnames = ['A']\noption = ' Put'");
  EXPECT_EQ(in.fields.number("n", kPositive), 3);
  EXPECT_EQ(in.fields.number("absent", kPositive, 7), 7);
  EXPECT_EQ(in.fields.whole("big", 1, u64{1} << 53), 100'000'000U);
  EXPECT_THAT(in.fields.numbers("list", kPositive), ElementsAre(1, 2.5));
  EXPECT_THAT(in.fields.matrix("rows", kAnyNumber), ElementsAre(ElementsAre(1, 2), ElementsAre(3, 4)));
  EXPECT_TRUE(in.fields.flag("on", false));
  EXPECT_THAT(in.fields.texts("names"), ElementsAre("A"));
  EXPECT_EQ(in.fields.choice("option", {"call", "put"}), "put");
  EXPECT_THAT(in.fields.keys(), ElementsAre("n", "big", "list", "rows", "on", "names", "option"));
  EXPECT_THAT(in.problems(), IsEmpty());
}

TEST(Fields, RefusesABadNumberOnceAndGivesAStandInWithinRange) {
  for (const std::string value :
       {"nan", "inf", "-inf", "-1", "0", "'1'", "true", "[1]", "{}", "2027-01-04", "12:00:00"}) {
    Snippet in("\nspot = " + value);
    EXPECT_GT(in.fields.number("spot", kPositive), 0);
    EXPECT_FALSE(in.fields.is_good("spot"));
    in.fields.problem("spot", "an echo");
    EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("job.toml:2:8: spot: expected a number above 0, found"))) << value;
  }
}

TEST(Fields, RefusesWhatIsNotAWholeNumberInRange) {
  for (const std::string value : {"0", "-1", "1.5", "1e300", "nan", "9007199254740993", "'5'"}) {
    Snippet in("paths = " + value);
    in.fields.whole("paths", 1, u64{1} << 53);
    EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("expected a whole number from 1"))) << value;
  }
}

TEST(Fields, AMisspeltKeyIsOneProblem) {
  Snippet in("strik = 100");
  in.fields.number("strike", kPositive);
  EXPECT_THAT(in.problems(), ElementsAre("job.toml:1:9: strik: unknown key; did you mean \"strike\"?"));
}

TEST(Fields, AnUnrelatedKeyDoesNotHideAMissingOne) {
  Snippet in("colour = 1");
  in.fields.number("strike", kPositive);
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("strike: missing"), HasSubstr("unknown key; expected \"strike\"")));
}

TEST(Fields, ProblemsComeInTheOrderOfTheFile) {
  Snippet in("a = -1\nb = [1,\n -2]\nc = 'cal'");
  in.fields.choice("c", {"put", "call"});
  in.fields.numbers("b", kPositive);
  in.fields.number("a", kPositive);
  EXPECT_THAT(in.problems(),
              ElementsAre(HasSubstr(":1:5: a:"), HasSubstr(":3:2: b:"), HasSubstr("did you mean \"call\"?")));
}

TEST(Fields, AMissingTableIsOneProblemAndABadOneSpoilsItsKey) {
  Snippet in("inner = {x = -1}");
  in.fields.table("absent").number("x", kPositive);
  in.fields.table("inner").number("x", kPositive);
  EXPECT_FALSE(in.fields.is_good("inner"));
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("absent: missing"), HasSubstr("inner.x: expected")));
}

TEST(Fields, RefusesARaggedMatrix) {
  Snippet in("m = [[1, 2], [3]]");
  EXPECT_THAT(in.fields.matrix("m", kAnyNumber), IsEmpty());
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("expected a row of 2 numbers")));
}

TEST(Fields, ReadsCurvesAtDates) {
  Snippet in("rate = {times = [0, 2028-01-04, 2], values = [0.5, -0.01, 0.02]}\nvol = 0.2");
  const Curve rate = in.fields.rate_curve("rate");
  EXPECT_DOUBLE_EQ(rate.integral(1), -0.01);
  EXPECT_DOUBLE_EQ(rate.integral(2), 0.04);
  EXPECT_DOUBLE_EQ(in.fields.variance_curve("vol").integral(3), 0.12);
  EXPECT_THAT(in.problems(), IsEmpty());
}

TEST(Fields, RefusesEachBadCurveWithItsCause) {
  for (const auto& [value, cause] :
       std::vector<std::pair<std::string, std::string>>{{"20", "write 20% as 0.2"},
                                                        {"'20%'", "write 20% as 0.2"},
                                                        {"-0.2", "from 0 to 10"},
                                                        {"[0.2]", "{times"},
                                                        {"{times = [1, 2], values = [0.3, 0.2]}", "calendar arbitrage"},
                                                        {"{times = [1, 2], values = [0.3]}", "one for each time"},
                                                        {"{times = [2, 1], values = [0.3, 0.3]}", "in order"},
                                                        {"{times = [-1, 1], values = [0.3, 0.3]}", "after today"},
                                                        {"{times = [], values = []}", "found none"},
                                                        {"{times = [1], value = [0.3]}", "did you mean \"values\""}}) {
    Snippet in("vol = " + value);
    in.fields.variance_curve("vol");
    EXPECT_THAT(in.problems(), ElementsAre(HasSubstr(cause))) << value;
  }
}

TEST(Fields, ControlCharactersNeverReachAMessage) {
  Snippet in(R"("a\u001b[2J\u009b" = 1)");
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr(R"(a\x1b[2J\x9b: unknown key)")));
  EXPECT_FALSE(is_label("a\nb"));
  EXPECT_TRUE(is_label("Zürich £"));
}

TEST(NearestName, FindsSlipsButNotStrangers) {
  const std::vector<std::string_view> known{"spot", "vol", "dividends", "dividend_yield"};
  EXPECT_EQ(nearest_name("sopt", known), "spot");
  EXPECT_EQ(nearest_name("SPOT", known), "spot");
  EXPECT_EQ(nearest_name("volatility", known), "vol");
  EXPECT_EQ(nearest_name("dividend", known), "dividends");
  EXPECT_EQ(nearest_name("strike", known), std::nullopt);
}

TEST(Toml, NamesTheLikelySlip) {
  for (const auto& [line, advice] :
       std::vector<std::pair<std::string, std::string>>{{"vol = 20%", "write 20% as 0.2"},
                                                        {"vol = 0,2", "decimal point"},
                                                        {"paths = 1,000,000", "decimal point"},
                                                        {"vol = .2", "digit on both sides"},
                                                        {"maturity = 03/04/2027", "year-month-day"},
                                                        {"maturity = 2027-1-4", "year-month-day"},
                                                        {"option = call", "put text in quotes"},
                                                        {"option = “call”", "straight quotes"},
                                                        {"antithetic = False", "lower case"},
                                                        {"rate = {\n times = [1]}", "on one line"},
                                                        {"seed = 18446744073709551615", "in quotes"},
                                                        {"```toml", "Markdown fence"},
                                                        {"a = 2", "redefine"}}) {
    EXPECT_THAT([&] { parse_toml("a = 1\n" + line); },
                testing::ThrowsMessage<InputError>(testing::AllOf(HasSubstr("job.toml:2:"), HasSubstr(advice))))
        << line;
  }
  EXPECT_THAT([] { parse_toml("id = 'caf\xe9'"); }, testing::ThrowsMessage<InputError>(HasSubstr("UTF-8")));
  EXPECT_THAT([] { parse_toml("a = 1\rb = 2\r"); }, testing::ThrowsMessage<InputError>(HasSubstr("CR alone")));
}

TEST(Toml, RefusesDeepNesting) {
  std::string key = "a";
  for (int i = 0; i < 200'000; ++i) key += ".a";
  EXPECT_THROW(parse_toml(key + " = 1"), InputError);
  EXPECT_THROW(parse_toml("[" + key + "]"), InputError);
  EXPECT_THROW(parse_toml("a = " + std::string(200'000, '[')), InputError);
}

}  // namespace
}  // namespace pathfold::test
