// A row of a book is the trade that the same keys give in a [[trade]] table.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "core/threads.hpp"
#include "io/job_book.hpp"
#include "tests/io/book_jobs.hpp"
#include "tests/process/process.hpp"

namespace pathfold::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

double price_of_table(std::string keys, std::vector<std::string> settings = {},
                      const std::string& market = kBookMarket) {
  std::ranges::replace(keys, ';', '\n');
  return price(kBookSimulation + market + "[[trade]]\nid = 1\n" + keys, std::move(settings)).trades.at(0).price.mean;
}

struct Twin {
  std::string name;
  std::string csv;
  std::string table;
  std::vector<std::string> settings;  // that give the table the row's market
};

class BookRow : public testing::TestWithParam<Twin> {};

TEST_P(BookRow, HasThePriceOfItsTable) {
  const double expected = price_of_table(GetParam().table, GetParam().settings);
  EXPECT_NE(expected, 0);
  EXPECT_EQ(price_of_row(book_job(GetParam().csv), 0), expected);
}

const std::string kCallKeys = "type='vanilla';option='call';strike=45;maturity=1;";

INSTANTIATE_TEST_SUITE_P(
    Each, BookRow,
    testing::Values(
        Twin{"asset_named_by_digits", "type,asset,option,strike,maturity\nvanilla,7203,call,45,1",
             kCallKeys + "asset='7203'"},
        Twin{"count", "type,asset,option,maturity,fixings,past_fixings\nasian,SPX,put,1,12,101",
             "type='asian';asset='SPX';option='put';maturity=1;fixings=12;past_fixings=[101]"},
        Twin{"dates", "type,asset,option,maturity,fixings\nasian,SPX,put,2027-12-17,2027-06-18 2027-12-17",
             "type='asian';asset='SPX';option='put';maturity=2027-12-17;fixings=[2027-06-18,2027-12-17]"},
        Twin{"frequency", "type,asset,strike,maturity,fixings\nvariance_swap,SPX,20%,2027-12-17,Weekly",
             "type='variance_swap';asset='SPX';strike=0.2;maturity=2027-12-17;fixings='weekly'"},
        Twin{"rule", "type,asset,maturity,resets\ncliquet,SPX,2027-12-17,\"{every = \"\"2M\"\", roll = 'none'}\"",
             "type='cliquet';asset='SPX';maturity=2027-12-17;resets={every='2M',roll='none'}"},
        Twin{"words",
             "type,asset,option,strike,maturity,knock,barrier,monitoring,already_hit\n"
             "Barrier,spx,CALL,100,1,Down-In,80,Continuous,TRUE",
             "type='barrier';asset='SPX';option='call';strike=100;maturity=1;knock='down_in';barrier=80;"
             "monitoring='continuous';already_hit=true"},
        Twin{"lists", "type,assets,weights,option,strike,maturity\nbasket,7203|SPX,\"[-1, 0.5]\",call,0,1",
             "type='basket';assets=['7203','SPX'];weights=[-1,0.5];option='call';strike=0;maturity=1"},
        Twin{"lists_with_decimal_commas",
             "type;assets;maturity;observations;call_level;coupon;knock_in\n"
             "autocall;SPX, 7203;1,5;\"0,5; 1,5\";100%|90%;0,04;0,6",
             "type='autocall';assets=['SPX','7203'];maturity=1.5;observations=[0.5,1.5];call_level=[1,0.9];"
             "coupon=0.04;knock_in=0.6"},
        Twin{"script_file", "type,asset,maturity,script_file,parameters.level\nscript,SPX,1,call.payoff,45",
             "type='script';asset='SPX';maturity=1;script='on maturity { pay max(spot - 45, 0) }'"},
        Twin{"script_in_a_cell", "type,asset,maturity,script\r\nscript,SPX,1,\"on maturity {\r\n  pay spot\r\n}\"",
             "type='script';asset='SPX';maturity=1;script='on maturity { pay spot }'"},
        Twin{"own_market",
             "type,asset,option,strike,maturity,spot,vol,rate,dividend_yield\nvanilla,SPX,call,45,1,90,0.3,-0.01,2%",
             kCallKeys + "asset='SPX'",
             {"asset.SPX.spot=90", "asset.SPX.vol=0.3", "market.rate=-0.01", "asset.SPX.dividend_yield=0.02"}},
        Twin{"own_spot_under_heston",
             "type,asset,option,strike,maturity,spot,vol\nvanilla,7203,call,45,1,48,",
             kCallKeys + "asset='7203'",
             {"asset.7203.spot=48"}},
        Twin{"own_spots",
             "type,assets,option,strike,maturity,spot,dividend_yield\nbest_of,SPX|7203,call,45,1,51|52,0.01",
             "type='best_of';assets=['SPX','7203'];option='call';strike=45;maturity=1",
             {"asset.SPX.spot=51", "asset.7203.spot=52", "asset.SPX.dividend_yield=0.01",
              "asset.7203.dividend_yield=0.01"}}),
    [](const auto& one) { return one.param.name; });

TEST(BookMarket, AModelThatRestsOnTheMarketIsReadAgain) {
  const std::string start = "[market]\nrate = 0.03\n[asset.A]\nspot = 50\n";
  for (const char* model : {"model='sabr'\nalpha=1.5\nbeta=0.5\nrho=0\nnu=0.3\n",
                            "model='local_vol'\nsurface={times=[1],strikes=[40,50,60],vols=[[0.25,0.22,0.2]]}\n"}) {
    const Job job = book_job("type,option,strike,maturity,spot,rate\nvanilla,call,45,1,48,\nvanilla,call,45,1,48,0.06",
                             {}, start + model);
    EXPECT_EQ(price_of_row(job, 0), price_of_table(kCallKeys, {"asset.A.spot=48"}, start + model));
    EXPECT_EQ(price_of_row(job, 1), price_of_table(kCallKeys, {"asset.A.spot=48", "market.rate=0.06"}, start + model));
  }
  const std::string merton = start + "model='merton'\nvol=0.2\njump_intensity=1\njump_mean=0\njump_vol=0.1\n";
  EXPECT_EQ(price_of_row(book_job("type,option,strike,maturity,vol\nvanilla,call,45,1,0.4", {}, merton), 0),
            price_of_table(kCallKeys, {"asset.A.vol=0.4"}, merton));
}

TEST(BookMarket, RowsWithSpotVolAndRateNeedNoOtherTable) {
  const std::string header = "type,option,strike,maturity,spot,vol,rate\n";
  EXPECT_EQ(price_of_row(book_job(header + "vanilla,call,45,1,48,0.3,0.02", {}, ""), 0),
            price_of_table(kCallKeys, {}, "[market]\nrate=0.02\n[asset.A]\nmodel='black_scholes'\nspot=48\nvol=0.3\n"));
  EXPECT_THAT(book_problems(header + "vanilla,call,45,1,48,0.3,\nvanilla,call,45,1,,0.3,0", {}, ""),
              AllOf(HasSubstr("book.csv:2: rate: missing"), HasSubstr("book.csv:3: spot: missing")));
}

TEST(BookMarket, RefusesWhatCannotTakeEffect) {
  const std::string header = "type,asset,assets,option,strike,maturity,spot,vol\n";
  EXPECT_THAT(book_problems(header + "vanilla,7203,,call,45,1,,0.3"), HasSubstr("vol: the heston model of \"7203\""));
  EXPECT_THAT(book_problems(header + "vanilla,SPXX,,call,45,1,50,0.3"), HasSubstr("did you mean \"SPX\""));
  EXPECT_EQ(book_problems(header + "vanilla,AAPL,,call,45,1,50,0.3"), "");
  EXPECT_THAT(book_problems(header + "best_of,,SPX|7203,call,45,1,1|2|3,"),
              HasSubstr("spot: expected one number, or 2"));
  EXPECT_THAT(
      book_problems(header + "best_of,,SPX|7203,call,45,1,,", {"market.correlation={assets=['SPX'],matrix=[[1]]}"}),
      HasSubstr("book.csv:2: assets: \"7203\" has no correlation"));
}

TEST(BookMarket, RefusesAYieldThatACustomModelDoesNotUse) {
  const auto market = [](const std::string& drift) {
    return "[market]\nrate=0.03\n[asset.A]\nmodel='custom'\nspot=50\nstate.S={diffusion=10,drift='" + drift + "'}\n";
  };
  const std::string row = "type,option,strike,maturity,dividend_yield\nvanilla,call,45,1,";
  EXPECT_THAT(book_problems(row + "0.1", {}, market("rate")),
              HasSubstr("book.csv:2: dividend_yield: no equation uses"));
  EXPECT_EQ(book_problems(row + "0", {}, market("rate")), "");
  const std::string carried = market("rate - dividend_yield");
  EXPECT_EQ(price_of_row(book_job(row + "0.1", {}, carried), 0),
            price_of_table(kCallKeys, {"asset.A.dividend_yield=0.1"}, carried));
}

TEST(BookMarket, BinomialRowsTakeItAndNeedNoPaths) {
  const std::string keys =
      "type='vanilla';asset='SPX';option='put';strike=95;maturity=1;exercise='american';method='binomial'";
  const Job job =
      read_job({"job.toml",
                "[simulation]\ngreeks = ['delta']\n" + kBookMarket + "[book]\nfile = 'b.csv'",
                {},
                {{"b.csv",
                  "type,asset,option,strike,maturity,exercise,method,vol\nvanilla,SPX,put,95,1,American,Binomial,\n"
                  "vanilla,SPX,put,95,1,american,binomial,0.3"}}});
  const std::vector<TradeResult> trades = price(job).trades;
  EXPECT_NEAR(trades.at(0).price.mean, price_of_table(keys), 1e-3);
  EXPECT_NEAR(trades.at(1).price.mean, price_of_table(keys, {"asset.SPX.vol=0.3"}), 1e-3);
  EXPECT_LT(trades.at(1).greeks.at(0).value.mean, -0.2);
}

const std::string kPlainHeader = "id,type,asset,option,strike,maturity\n";

std::string plain_rows(int count, int bad_every = 0) {
  std::string csv = kPlainHeader;
  for (int i = 1; i <= count; ++i) {
    const bool is_bad = bad_every > 0 && i % bad_every == 0;
    csv += fmt::format("t{},vanilla,SPX,call,{},{}\n", i, is_bad ? -i : i, i / 1000.0);
  }
  return csv;
}

TEST(Book, GivesItsRowsInOrderToManyThreads) {
  const Job job = book_job(plain_rows(3000));
  ASSERT_EQ(job.book->size(), 3000);
  for_each_task(3000, 4, [&](std::size_t row) {
    const Trade trade = job.book->trade(row);
    EXPECT_EQ(trade.id, fmt::format("t{}", row + 1));
    EXPECT_EQ(trade.place.line, row + 2);
    EXPECT_EQ(trade.contract.events.at(0).times.at(0), static_cast<double>(row + 1) / 1000);
  });
}

TEST(Book, NumbersRowsWithoutIdsAndJoinsTheSpellingsOfANettingSet) {
  const Job job = book_job(
      "type,asset,option,strike,maturity,Netting Set,quantity\n\nvanilla,SPX,put,1,1,Csa 1,-2\n"
      "vanilla,SPX,put,1,1,,\nvanilla,SPX,put,1,1,CSA 1,");
  std::string found;
  for (std::size_t row = 0; row < job.book->size(); ++row) {
    const Trade trade = job.book->trade(row);
    found += fmt::format("{}/{}/{} ", trade.id, trade.netting_set, trade.quantity);
  }
  EXPECT_EQ(found, "1/Csa 1/-2 2//1 3/Csa 1/1 ");
}

TEST(Book, SharesIdsAndNettingSetsWithTheTradeTables) {
  const std::string table =
      "[[trade]]\nid='t2'\nnetting_set='CSA'\ntype='digital'\nasset='SPX'\noption='put'\nstrike=1\nmaturity=1\n";
  const Job job = book_job("netting_set," + kPlainHeader + "csa,t1,vanilla,SPX,put,1,1", {}, kBookMarket + table);
  EXPECT_EQ(job.trades.at(0).netting_set, "CSA");
  EXPECT_EQ(job.book->trade(0).netting_set, "CSA");
  EXPECT_THAT(book_problems(plain_rows(2), {}, kBookMarket + table),
              HasSubstr(":3: id: \"t2\" is also the id of a [[trade]]"));
}

TEST(BadRows, AreAllListedWithLineColumnAndCause) {
  EXPECT_EQ(book_problems("id,type,asset,option,strike,maturity,barrier,note\n"
                          "a,vanilla,SPX,call,100,1,,\"two\nlines\"\n"
                          "a,vanilla,SPX,cal,100,1,,\n"
                          "c,vanilla,SPX,call,100,1,90,\n"
                          "d,vanilla,SPX,call,1,000,1,,\n"),
            R"(book.csv:4: row 3, option: unknown value "cal"; did you mean "call"?
book.csv:4: row 3, id: "a" is also the id of line 2; expected each id once
book.csv:5: row 4, barrier: does not apply to this type of trade, found "90"; expected a blank cell, or the column in ignore_columns under [book]
book.csv:6: row 5: has 9 cells, but the header has 8; expected quotes around each cell that holds the delimiter ","
book.csv: bad rows: 3 of 4; to price the others, set bad_rows = "skip" under [book])");
}

TEST(BadRows, NameTheScriptFileToo) {
  EXPECT_THAT(book_problems("type,asset,maturity,script_file\nscript,SPX,1,broken.payoff\nscript,SPX,1,lost.payoff"),
              AllOf(HasSubstr("book.csv:2: broken.payoff:2:7: "), HasSubstr("book.csv:3: script_file: the file")));
}

TEST(BadRows, AreGroupedWhenThereAreMany) {
  const std::string grouped = book_problems(plain_rows(2000, 1));
  EXPECT_LT(std::ranges::count(grouped, '\n'), 10);
  EXPECT_THAT(grouped, AllOf(HasSubstr("book.csv:4: strike: "), HasSubstr("1997 more like these, on lines 5-2001"),
                             HasSubstr("--set book.max_messages=2000"), Not(HasSubstr("skip"))));
  EXPECT_EQ(std::ranges::count(book_problems(plain_rows(2000, 1), {"book.max_messages=2000"}), '\n'), 2000);
}

TEST(BadRows, AreGroupedBelowACellWithLineBreaksToo) {
  std::string book = "type,asset,option,strike,maturity,note\nvanilla,SPX,call,100,1,\"two\nlines\"\n";
  for (int row = 0; row < 200; ++row) book += "vanilla,SPX,call,1,000,1,x,y\n";
  EXPECT_THAT(book_problems(book), HasSubstr("book.csv: 197 more like these, on lines 7-203"));
}

TEST(BadRows, AreSkippedAndRecordedOnRequest) {
  const ScratchFolder folder;
  std::ofstream(folder / "job.toml") << kBookSimulation << kBookMarket << "[book]\nfile='b.csv'\nbad_rows='skip'\n";
  std::ofstream(folder / "b.csv") << plain_rows(5, 2);
  const LoadedJob loaded = load_job(folder / "job.toml", {});
  EXPECT_THAT(loaded.omissions.rows, testing::ElementsAre(testing::FieldsAre(3, 1, "t2", HasSubstr("strike: expected")),
                                                          testing::FieldsAre(5, 2, "t4", HasSubstr("-4"))));
  const Job on_another_rank = read_job(loaded.input);
  ASSERT_EQ(on_another_rank.book->size(), 3);
  EXPECT_EQ(on_another_rank.book->trade(2).id, "t5");
  EXPECT_THAT(book_problems(plain_rows(2, 1), {"book.bad_rows=skip"}), HasSubstr("bad rows: 2 of 2"));
}

TEST(BadRows, IncludeThoseThatOnlyPlanningFinds) {
  const std::string csv = plain_rows(2, 2) + "old,vanilla,SPX,put,1,0.5\nt4,vanilla,SPX,put,1,1\n";
  LoadedJob loaded = load_stored_job(
      {"job.toml", kBookSimulation + kBookMarket + "[book]\nfile='b.csv'\nbad_rows='skip'", {}, {{"b.csv", csv}}});
  EXPECT_THROW(leave_out_or_refuse(loaded, {{{"job.toml", 4}, "not a row's"}}), InputError);
  leave_out_or_refuse(loaded, {{loaded.job.book->trade(1).place, "no fixing"}});
  EXPECT_THAT(loaded.omissions.rows, testing::ElementsAre(testing::FieldsAre(3, 1, "t2", HasSubstr("strike")),
                                                          testing::FieldsAre(4, 1, "old", "no fixing")));
  EXPECT_EQ(loaded.job.book->trade(1).id, "t4");
}

TEST(Book, IsRefusedWithNoRowsOrTooMany) {
  EXPECT_THAT(book_problems(""), HasSubstr("has no header"));
  EXPECT_THAT(book_problems(kPlainHeader + ",,,\n"), HasSubstr("has no rows"));
  std::string csv = kPlainHeader;
  for (std::size_t i = 0; i <= kMaxBookRows; ++i) csv += "x\n";
  EXPECT_THAT(book_problems(csv), HasSubstr("at most 2000000 rows"));
}

}  // namespace
}  // namespace pathfold::test
