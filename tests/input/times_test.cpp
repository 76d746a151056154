#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "snippet.hpp"

namespace pathfold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> described(const std::vector<double>& times) {
  std::vector<std::string> dates;
  for (const double time : times) dates.push_back(kDatedClock.describe(time));
  return dates;
}

std::vector<std::string> schedule_dates(const std::string& maturity, const std::string& schedule) {
  Snippet in("maturity = " + maturity + "\nfixings = " + schedule);
  const std::vector<double> times = in.fields.schedule("fixings", in.fields.time("maturity"));
  EXPECT_THAT(in.problems(), IsEmpty());
  return described(times);
}

TEST(Times, EveryUnambiguousSpellingOfADateIsOneTime) {
  for (const std::string value :
       {"2028-01-04", "'2028-01-04'", "' 2028/1/4'", "2028-01-04T00:00:00", "'2028-01-04 00:00:00'", "1"}) {
    Snippet in("t = " + value);
    EXPECT_EQ(in.fields.time("t"), 1) << value;
    EXPECT_THAT(in.problems(), IsEmpty()) << value;
  }
}

TEST(Times, RefusesEachBadTimeWithItsCause) {
  for (const auto& [value, cause] :
       std::vector<std::pair<std::string, std::string>>{{"'03/04/2027'", "ambiguous"},
                                                        {"'27-03-04'", "ambiguous"},
                                                        {"'2027-02-30'", "no date"},
                                                        {"'2027-257-01'", "no date"},
                                                        {"20270104", "within 200 years"},
                                                        {"nan", "within 200 years"},
                                                        {"9999-01-01", "within 200 years"},
                                                        {"2027-06-01T16:00:00", "time of day"},
                                                        {"'1Y'", "a time in years or a date"}}) {
    Snippet in("t = " + value);
    in.fields.time("t");
    EXPECT_THAT(in.problems(), ElementsAre(HasSubstr(cause))) << value;
  }
}

TEST(Times, AMissingValuationDateIsOneProblem) {
  Snippet in("a = 2027-06-01\nb = [2027-07-01, 2027-08-01]\nc = 'monthly'", Clock());
  in.fields.time("a");
  in.fields.times("b");
  in.fields.schedule("c", 1);
  EXPECT_FALSE(in.fields.is_good("b"));
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("a: a date needs valuation_date")));
}

TEST(Schedules, ACountEndsExactlyAtMaturity) {
  std::mt19937_64 random(5);
  for (int count = 1; count < 300; ++count) {
    const double maturity = std::uniform_real_distribution<double>(0.01, 30)(random);
    const std::vector<double> times = Snippet(fmt::format("n = {}", count)).fields.schedule("n", maturity);
    ASSERT_EQ(std::ssize(times), count);
    ASSERT_EQ(times.back(), maturity);
    ASSERT_DOUBLE_EQ(times.front(), maturity / count);
  }
  EXPECT_THAT(schedule_dates("0", "12"), ElementsAre("2027-01-04"));
}

TEST(Schedules, AFrequencyCountsBackFromMaturityAndLeavesOutToday) {
  EXPECT_THAT(schedule_dates("2027-04-15", "'monthly'"),
              ElementsAre("2027-01-15", "2027-02-15", "2027-03-15", "2027-04-15"));
  EXPECT_THAT(schedule_dates("2028-01-04", "'6M'"), ElementsAre("2027-07-05", "2028-01-04"));
  EXPECT_THAT(schedule_dates("2027-01-11", "{every = 'daily', holidays = [2027-01-06]}"),
              ElementsAre("2027-01-05", "2027-01-07", "2027-01-08", "2027-01-11"));
}

TEST(Schedules, ARuleHasBothOfItsEndsAndMayStartInThePast) {
  EXPECT_THAT(schedule_dates("2028-01-04", "{every = 'month', from = 2026-12-13, to = 2027-02-13, roll = 'preceding'}"),
              ElementsAre("2026-12-11", "2027-01-13", "2027-02-12"));
  EXPECT_THAT(
      schedule_dates("2028-01-04", "{every = '1D', from = 2027-01-07, to = 2027-01-10, weekend = ['fri', 'Saturday']}"),
      ElementsAre("2027-01-07", "2027-01-10"));
}

TEST(Schedules, AMaturityOnAWeekendIsTheLastDateAndIsNotDoubled) {
  EXPECT_THAT(schedule_dates("2027-03-13", "'monthly'"), ElementsAre("2027-01-13", "2027-02-15", "2027-03-13"));
  EXPECT_THAT(schedule_dates("2027-02-28", "'monthly'"), ElementsAre("2027-01-28", "2027-02-28"));
}

TEST(Schedules, RefusesEachBadScheduleWithItsCause) {
  for (const auto& [value, cause] : std::vector<std::pair<std::string, std::string>>{
           {"0", "from 1 to 1000000"},
           {"1e12", "from 1 to 1000000"},
           {"0.5", "whole number"},
           {"[0.5, 1.5, 2]", "time 1.5 is after the maturity"},
           {"[0.5, 0.5]", "listed twice"},
           {"[0.5, 0.25]", "in order"},
           {"'montly'", "a frequency"},
           {"true", "a count"},
           {"{every = '0M'}", "a period"},
           {"{evry = '1M'}", "did you mean \"every\""},
           {"{every = '1M', to = 2029-01-04}", "after the maturity"},
           {"{every = '1M', from = 2027-06-01, to = 2027-05-01}", "after its end"},
           {"{every = '1D', from = 2027-01-09, to = 2027-01-10}", "no business day"},
           {"{every = '1W', end_of_month = true}", "months or years"},
           {"{every = '1M', roll = 'folowing'}", "did you mean \"following\""},
           {"{every = '1D', weekend = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']}", "whole week"}}) {
    Snippet in("fixings = " + value);
    EXPECT_THAT(in.fields.schedule("fixings", 1), ElementsAre(1));
    EXPECT_THAT(in.problems(), ElementsAre(HasSubstr(cause))) << value;
  }
}

TEST(Schedules, ABadMaturityDoesNotFaultItsFixings) {
  Snippet in("maturity = 'soon'\ninner = {fixings = [2, 3]}");
  in.fields.table("inner").schedule("fixings", in.fields.time("maturity"));
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("maturity: expected")));
}

TEST(Schedules, TooManyTimesInAllIsOneProblem) {
  std::string toml;
  for (int i = 0; i < 1000; ++i) toml += fmt::format("s{} = 1e6\n", i);
  Snippet in(toml);
  for (const std::string& key : in.fields.keys()) in.fields.schedule(key, 1);
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("s20: expected at most 20000000 times")));
}

TEST(PaymentLag, CountsBusinessDays) {
  const Clock clock(*kDatedClock.today(), DayCount::act_365f,
                    {Calendar::kSaturdayAndSunday, {std::chrono::year(2027) / 1 / 11}});
  Snippet in("fixings = [2026-12-31, 2027-01-07, 2027-01-09]\npayment_lag = 2", clock);
  EXPECT_THAT(described(in.fields.payment_times(in.fields.times("fixings"))),
              ElementsAre("2027-01-04", "2027-01-12", "2027-01-13"));
  EXPECT_THAT(in.problems(), IsEmpty());
}

TEST(PaymentLag, NeedsAValuationDate) {
  Snippet in("payment_lag = 2", Clock());
  in.fields.payment_times(std::vector{1.0});
  EXPECT_THAT(in.problems(), ElementsAre(HasSubstr("needs valuation_date")));
}

}  // namespace
}  // namespace pathfold::test
