#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "market/clock.hpp"
#include "market/schedule.hpp"

namespace pathfold {
namespace {

using std::chrono::days;
using testing::ElementsAre;

Date on(int year, int month, int day) { return std::chrono::year(year) / month / day; }

std::vector<std::string> texts_of(const ScheduleRule& rule, const Calendar& calendar = {}) {
  std::vector<std::string> texts;
  for (const Date date : dates_of(rule, calendar)) texts.push_back(iso_text(date));
  return texts;
}

TEST(Clock, CountsActualDays) {
  const Date from = on(2003, 11, 1);
  const Date to = on(2004, 5, 1);
  EXPECT_EQ(Clock(from).time_of(to), 182.0 / 365);
  EXPECT_EQ(Clock(from, DayCount::act_360).time_of(to), 182.0 / 360);
  EXPECT_NEAR(Clock(from, DayCount::act_act_isda).time_of(to), 61.0 / 365 + 121.0 / 366, 1e-15);
  EXPECT_NEAR(Clock(to, DayCount::act_act_isda).time_of(from), -61.0 / 365 - 121.0 / 366, 1e-15);
}

TEST(Clock, CountsMonthsOfThirtyDays) {
  const auto count = [](DayCount day_count, Date from, Date to) { return 360 * Clock(from, day_count).time_of(to); };
  EXPECT_EQ(count(DayCount::thirty_360, on(2027, 1, 15), on(2027, 7, 15)), 180);
  EXPECT_EQ(count(DayCount::thirty_360, on(2027, 1, 31), on(2027, 2, 28)), 28);
  EXPECT_NEAR(count(DayCount::thirty_360, on(2027, 2, 28), on(2027, 8, 31)), 183, 1e-5);
  EXPECT_NEAR(count(DayCount::thirty_e_360, on(2027, 2, 28), on(2027, 8, 31)), 182, 1e-5);
  EXPECT_NEAR(count(DayCount::thirty_360, on(2027, 1, 30), on(2027, 3, 31)), 60, 1e-5);
}

TEST(Clock, EveryDateHasATimeOfItsOwnAndComesBackFromIt) {
  for (const DayCount day_count :
       {DayCount::act_365f, DayCount::act_360, DayCount::act_act_isda, DayCount::thirty_360, DayCount::thirty_e_360}) {
    for (const Date today : {on(2027, 1, 4), on(2027, 1, 30), on(2027, 1, 31), on(2027, 2, 1), on(2028, 2, 29)}) {
      const Clock clock(today, day_count);
      ASSERT_EQ(clock.time_of(today), 0);
      for (Date date = today - days(400); date < today + days(400); date += days(1)) {
        ASSERT_GT(clock.time_of(date) - clock.time_of(date - days(1)), 2 * kSameTime) << iso_text(date);
        ASSERT_EQ(clock.date_text(clock.time_of(date)), iso_text(date));
      }
    }
  }
}

TEST(Clock, DescribesATimeByItsDateIfItHasOne) {
  EXPECT_EQ(Clock(on(2027, 1, 4)).describe(1), "2028-01-04");
  EXPECT_EQ(Clock(on(2027, 1, 4)).describe(0.25), "time 0.25");
  EXPECT_EQ(Clock().describe(1), "time 1");
}

TEST(Calendar, RollsByEachRule) {
  const Calendar calendar(Calendar::kSaturdayAndSunday, {on(2027, 5, 31)});
  const Date last_saturday = on(2027, 5, 29);
  EXPECT_EQ(calendar.roll(last_saturday, Roll::following), on(2027, 6, 1));
  EXPECT_EQ(calendar.roll(last_saturday, Roll::modified_following), on(2027, 5, 28));
  EXPECT_EQ(calendar.roll(last_saturday, Roll::none), last_saturday);
  EXPECT_EQ(calendar.roll(on(2027, 5, 1), Roll::preceding), on(2027, 4, 30));
  EXPECT_EQ(calendar.roll(on(2027, 5, 1), Roll::modified_preceding), on(2027, 5, 3));
  EXPECT_EQ(calendar.advance(on(2027, 5, 27), 2), on(2027, 6, 1));
  EXPECT_EQ(calendar.advance(on(2027, 6, 1), -1), on(2027, 5, 28));
}

TEST(Schedule, FebruaryDoesNotShortenLaterMonths) {
  EXPECT_THAT(texts_of({.from = on(2027, 1, 30), .to = on(2027, 4, 30), .roll = Roll::none}),
              ElementsAre("2027-01-30", "2027-02-28", "2027-03-30", "2027-04-30"));
}

TEST(Schedule, StaysAtTheEndOfTheMonth) {
  EXPECT_THAT(texts_of({.from = on(2027, 2, 26), .to = on(2027, 5, 31), .end_of_month = true}),
              ElementsAre("2027-02-26", "2027-03-31", "2027-04-30", "2027-05-31"));
}

TEST(Schedule, PlacesEachKindOfStub) {
  const auto with = [](Stub stub) {
    return texts_of({on(2027, 1, 15), on(2027, 8, 20), {3, Period::Unit::month}, Roll::none, stub});
  };
  EXPECT_THAT(with(Stub::short_last), ElementsAre("2027-01-15", "2027-04-15", "2027-07-15", "2027-08-20"));
  EXPECT_THAT(with(Stub::long_last), ElementsAre("2027-01-15", "2027-04-15", "2027-08-20"));
  EXPECT_THAT(with(Stub::short_first), ElementsAre("2027-01-15", "2027-02-20", "2027-05-20", "2027-08-20"));
  EXPECT_THAT(with(Stub::long_first), ElementsAre("2027-01-15", "2027-05-20", "2027-08-20"));
}

TEST(Schedule, AnEndThatIsAlreadyRolledMakesNoStub) {
  for (const Stub stub : {Stub::short_last, Stub::long_last}) {
    EXPECT_THAT(texts_of({.from = on(2027, 3, 15), .to = on(2027, 5, 17), .stub = stub}),
                ElementsAre("2027-03-15", "2027-04-15", "2027-05-17"));
  }
}

TEST(Schedule, DailyMeansBusinessDaysBetweenTheEnds) {
  const Calendar calendar(Calendar::kSaturdayAndSunday, {on(2027, 1, 6)});
  EXPECT_THAT(texts_of({on(2027, 1, 2), on(2027, 1, 9), {1, Period::Unit::day}}, calendar),
              ElementsAre("2027-01-04", "2027-01-05", "2027-01-07", "2027-01-08"));
  EXPECT_EQ(texts_of({on(2027, 1, 2), on(2027, 1, 9), {1, Period::Unit::day}, Roll::none}, calendar).size(), 8U);
}

TEST(Schedule, RandomRulesGiveIncreasingBusinessDaysFromEndToEnd) {
  std::mt19937 random(2);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 500; ++trial) {
    const Date from = on(2027, 1, 1) + days(below(365));
    const ScheduleRule rule{from,
                            from + days(below(900)),
                            {1 + below(6), below(2) == 0 ? Period::Unit::week : Period::Unit::month},
                            static_cast<Roll>(below(4)),
                            static_cast<Stub>(below(4)),
                            below(2) == 0};
    const Calendar calendar(Calendar::kSaturdayAndSunday, {from + days(below(40)), from + days(below(900))});
    const std::vector<Date> dates = dates_of(rule, calendar);
    ASSERT_EQ(dates.front(), calendar.roll(rule.from, rule.roll)) << trial;
    ASSERT_EQ(dates.back(), calendar.roll(rule.to, rule.roll)) << trial;
    ASSERT_EQ(std::ranges::adjacent_find(dates, std::greater_equal<>()), dates.end()) << trial;
    ASSERT_TRUE(std::ranges::all_of(dates, [&](Date date) { return calendar.is_business_day(date); })) << trial;
  }
}

}  // namespace
}  // namespace pathfold
