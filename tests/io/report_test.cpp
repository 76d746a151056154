// The table, JSON and CSV forms of results.
#include "io/report.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "io/text_format.hpp"
#include "tests/io/sample_record.hpp"

namespace pathfold::test {
namespace {

std::string shown(double value, double error, Precision precision = Precision::double_) {
  const Rounding round(value, error, precision);
  return round(value) + " " + round(error);
}

TEST(Rounding, ShowsTwoDigitsOfTheError) {
  EXPECT_EQ(shown(5.781234, 0.000812), "5.78123 0.00081");
  EXPECT_EQ(shown(-5.781234, 0.0996), "-5.78 0.10");
  EXPECT_EQ(shown(1234567.8, 4321), "1234600 4300");
  EXPECT_EQ(shown(1.2346e-12, 3.21e-14), "1.235e-12 3.2e-14");
  EXPECT_EQ(shown(1.2344e20, 3.21e18), "1.234e+20 3.2e+18");
  EXPECT_EQ(shown(-0.0001, 0.52), "0.00 0.52");
}

TEST(Rounding, WithoutASamplingErrorTheArithmeticSetsTheDigits) {
  EXPECT_EQ(shown(4.877057549928594, 0), "4.87705754993 0");
  EXPECT_EQ(shown(4.877057549928594, 0, Precision::single), "4.877058 0");
  EXPECT_EQ(shown(100, 0), "100 0");
  EXPECT_EQ(shown(0, 0), "0 0");
  EXPECT_EQ(shown(100, 3e-13), "100.000000000 3e-13");
  EXPECT_EQ(shown(4.877057549928594, std::nan("")), "4.877 n/a");
}

TEST(Rounding, NeverMovesAValueByMuchOfItsError) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int trial = 0; trial < 5000; ++trial) {
    const double value = uniform(random) * std::pow(10, 25 * uniform(random));
    const double error = std::abs(value) * std::pow(10, 5 * uniform(random) - 3);
    const Rounding round(value, error, Precision::double_);
    EXPECT_NEAR(std::stod(round(value)), value, 0.051 * error);
    EXPECT_NEAR(std::stod(round(error)), error, 0.051 * error);
  }
}

TEST(Printable, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\x7f"), R"(a\x1b[2J\r\n\x7f)");
  EXPECT_EQ(printable("\u009b\u202e"), R"(\x9b\u202e)");  // NOLINT(misc-misleading-bidirectional)
  EXPECT_EQ(printable("é \"日本\" \\"), "é \"日本\" \\");
  EXPECT_EQ(printable_lines("a\n\tb\x07"), "a\n\tb\\x07");
}

TEST(Printable, LeavesNoControlByteOfRandomText) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(random() % 12, ' ');
    for (char& c : text) c = static_cast<char>(random());
    const std::string safe = printable(text);
    EXPECT_TRUE(std::ranges::none_of(safe, [](unsigned char c) { return c < 0x20 || c == 0x7f; }));
    EXPECT_NO_THROW(nlohmann::json(safe).dump()) << "invalid UTF-8";
  }
}

TEST(TableReport, ListsPricesOutputsAndFlows) {
  RunRecord record = sample_record();
  record.results.paths = 1024;
  record.results.seed = 7;
  record.total_seconds = 75;
  EXPECT_EQ(table_report(record), R"(trade      type    quantity    price  std error  95% interval
call       asian          2  5.78123    0.00081  5.77964 to 5.78283
auto é     script      -0.5   0.3333        n/a
portfolio                    11.4000     0.0020  11.3960 to 11.4040

trade   output  value  std error  95% interval
auto é  life    1.250      0.010  1.230 to 1.270
auto é  hit       0.5          0

trade   fixed       paid        expected flow  std error  discount factor
auto é  2027-07-05  2027-07-09          4.250      0.030         0.975000
auto é  1           1.01                  100          0         0.950000

1,024 paths of 2 steps, single precision, seed 7
cuda on 2 ranks: 1.8 s simulating, 1 min 15 s in all
Continued from 512 paths of an earlier run.
)");
}

RunRecord record_of_a_book() {
  RunRecord record = sample_record();
  record.results.trades = {{"a", "vanilla", 2, {5, 0.25, 4.5, 5.5}}, {"b", "asian", -1, {3, 0.5, 2, 4}}};
  record.results.trades[0].netting_set = "=CSA";
  record.results.netting_sets = {{"=CSA", {10, 0.5, 9, 11}}};
  record.left_out = {{2, 0, "first", "strike: bad"}, {4, 1, "@x", "vol: bad"}, {6, 2, "last", "a, b"}};
  return record;
}

TEST(TableReport, ListsNettingSetsAndTheRowsLeftOut) {
  EXPECT_THAT(table_report(record_of_a_book()),
              testing::StartsWith(R"(trade      type     quantity    price  std error  95% interval        netting set
a          vanilla         2     5.00       0.25  4.50 to 5.50        =CSA
b          asian          -1     3.00       0.50  2.00 to 4.00
portfolio                     11.4000     0.0020  11.3960 to 11.4040

netting set  price  std error  95% interval
=CSA         10.00       0.50  9.00 to 11.00

Left out of the book, and of every total: 3 bad rows
  line 2, id "first": strike: bad
  line 4, id "@x": vol: bad
)"));
}

TEST(TableReport, StaysShortForALargeBookAndSaysHowToGetTheRest) {
  RunRecord record = record_of_a_book();
  record.results.trades.resize(5000, sample_record().results.trades[1]);
  record.results.netting_sets.resize(300);
  record.left_out.resize(4000);
  const std::string text = table_report(record);
  EXPECT_LT(std::ranges::count(text, '\n'), 200);
  for (const char* part :
       {"\nportfolio ", "first 20 of 5,000 trades", "of 300 netting sets", "4,000 bad rows", "--csv"})
    EXPECT_THAT(text, testing::HasSubstr(part));
}

TEST(JsonReport, ListsNettingSetsAndTheRowsLeftOut) {
  const auto json = nlohmann::json::parse(json_report(record_of_a_book()));
  EXPECT_EQ(json.at("trades").at(0).at("netting_set"), "=CSA");
  EXPECT_FALSE(json.at("trades").at(1).contains("netting_set"));
  EXPECT_EQ(json.at("netting_sets"), R"([{"name":"=CSA","price":10,"std_error":0.5,"ci_low":9,"ci_high":11}])"_json);
  EXPECT_EQ(json.at("left_out").at(1), R"({"line": 4, "id": "@x", "reason": "vol: bad"})"_json);
}

TEST(Reports, MarkDoubtfulTotals) {
  RunRecord record = record_of_a_book();
  record.results.netting_sets[0].doubtful = record.results.checks.portfolio_doubtful = 1;
  const auto json = nlohmann::json::parse(json_report(record));
  EXPECT_EQ(json.at("portfolio").at("doubtful"), true);
  EXPECT_EQ(json.at("netting_sets").at(0).at("doubtful"), true);
  EXPECT_THAT(table_report(record), testing::HasSubstr("0.0020  doubtful\n"));
  EXPECT_THAT(table_report(record), testing::HasSubstr("0.50  doubtful\n"));
  EXPECT_THAT(csv_report(record), testing::HasSubstr("netting_set_std_error,netting_set_doubtful,left_out\n"));
  EXPECT_THAT(csv_report(record), testing::HasSubstr("'=CSA,10,0.5,true,\n"));
  EXPECT_THAT(csv_report(record), testing::HasSubstr("b,asian,-1,3,0.5,2,4,,,,,\n"));
}

TEST(CsvReport, KeepsTheRowsOfTheBookInTheirPlaces) {
  EXPECT_EQ(
      csv_report(record_of_a_book()),
      R"(id,type,quantity,price,std_error,ci_low,ci_high,netting_set,netting_set_price,netting_set_std_error,left_out
first,,,,,,,,,,"strike: bad"
a,vanilla,2,5,0.25,4.5,5.5,'=CSA,10,0.5,
'@x,,,,,,,,,,"vol: bad"
b,asian,-1,3,0.5,2,4,,,,
last,,,,,,,,,,"a, b"
)");
}

TEST(JsonReport, HasTheFixedNamesAndNullForWhatIsUnknown) {
  const auto json = nlohmann::json::parse(json_report(sample_record()));
  const auto& trade = json.at("trades").at(1);
  EXPECT_EQ(trade.at("id"), "auto é");
  EXPECT_EQ(trade.at("price"), 1.0 / 3);
  EXPECT_TRUE(trade.at("std_error").is_null());
  EXPECT_EQ(trade.at("outputs").at("life").at("value"), 1.25);
  EXPECT_EQ(trade.at("cash_flows").at(0).at("payment_date"), "2027-07-09");
  EXPECT_EQ(json.at("portfolio").at("std_error"), 0.002);
  EXPECT_EQ(json.at("run").at("paths"), (u64{1} << 53) - 1);
  EXPECT_EQ(json.at("run").at("ranks"), 2);
  EXPECT_EQ(json.at("run").at("backend"), "cuda");
}

TEST(JsonReport, AnyDoubleAndAnyIdReadBack) {
  RunRecord record = sample_record();
  std::mt19937_64 random(9);
  record.results.trades.resize(5000);
  for (TradeResult& trade : record.results.trades) {
    trade.id = std::string(1, static_cast<char>(random() % 128)) + "\u009b";
    trade.price.mean = std::bit_cast<double>(random() & ~(u64{1} << 52));  // never infinite or NaN
  }
  const std::string text = json_report(record);
  EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  const auto trades = nlohmann::json::parse(text).at("trades");
  for (std::size_t i = 0; i < record.results.trades.size(); ++i) {
    EXPECT_EQ(trades.at(i).at("id"), record.results.trades[i].id);
    EXPECT_EQ(trades.at(i).at("price").get<double>(), record.results.trades[i].price.mean);
  }
}

TEST(CsvReport, IdsStayTextInASpreadsheet) {
  RunRecord record = sample_record();
  record.results.trades.clear();
  for (const char* id : {"a-b", "=1+1", " @x", "-1", "a,\"b\"", "\t=2\n"}) {
    record.results.trades.push_back({id, "vanilla", -1, {0.1, std::nan(""), 0, 0.5}});
  }
  EXPECT_EQ(csv_report(record), R"(id,type,quantity,price,std_error,ci_low,ci_high
a-b,vanilla,-1,0.1,,0,0.5
'=1+1,vanilla,-1,0.1,,0,0.5
"' @x",vanilla,-1,0.1,,0,0.5
'-1,vanilla,-1,0.1,,0,0.5
"a,""b""",vanilla,-1,0.1,,0,0.5
\t=2\n,vanilla,-1,0.1,,0,0.5
)");
}

}  // namespace
}  // namespace pathfold::test
