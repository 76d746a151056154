// A book as spreadsheets save it gives the trades of the clean file, or a message that says what is ambiguous.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "input/cell.hpp"
#include "input/csv.hpp"
#include "tests/io/book_jobs.hpp"

namespace pathfold::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kCleanBook = R"(id,type,asset,option,strike,maturity,vol,quantity
a 1,vanilla,SPX,call,100.5,2027-04-03,0.201,1234
007,digital,SPX,put,99,2027-12-25,,-1500000
)";

std::string trades_and_prices(const Job& job) {
  std::string text;
  for (std::size_t row = 0; row < job.book->size(); ++row) {
    const Trade trade = job.book->trade(row);
    text += fmt::format("{} {} {} {}\n", trade.id, trade.type, trade.quantity, price_of_row(job, row));
  }
  return text;
}

struct SavedBook {
  std::string name;
  std::string csv;
  std::vector<std::string> settings;
};

class Spreadsheet : public testing::TestWithParam<SavedBook> {};

TEST_P(Spreadsheet, GivesTheTradesOfTheCleanFile) {
  EXPECT_EQ(trades_and_prices(book_job(GetParam().csv, GetParam().settings)), trades_and_prices(book_job(kCleanBook)));
}

INSTANTIATE_TEST_SUITE_P(
    SavedAs, Spreadsheet,
    testing::Values(
        SavedBook{"german",
                  "\uFEFFid;type;asset;option;strike;maturity;vol;quantity\r\n"
                  "a 1;vanilla;SPX;call;100,5;03.04.2027;20,1 %;1.234\r\n"
                  "007;digital;SPX;put;99,00;25.12.2027;;-1.500.000\r\n"},
        SavedBook{"american",
                  "\"Book, April\",,\n,,\nID,Type,Asset,Option,Strike,Maturity,Vol,Quantity,Trader,Notes\n"
                  "a 1,Vanilla,spx,CALL,$100.50,4/3/2027 0:00,20.1%,\"1,234\",Al,\"one\n\"\"two\"\"\"\n,,,\n"
                  "\"007\",Digital,SPX,Put,$99,12/25/2027,,\"(1,500,000)\",Bo,5\" disk\n,,,,,,,,,end"},
        SavedBook{"tabs",
                  "id \t type\tasset\toption\tstrike\tmaturity\tvol\tquantity\r"
                  "a\u00A0 1\u00A0\tvanilla \tSPX\tcall\t1.005E+02\t3-Apr-27\t.201\t1\u202F234\r"
                  "007\tdigital\tSPX\tput\t+99\tSaturday, December 25, 2027\t\t\u22121'500'000"},
        SavedBook{"joined_files",
                  "sep=,\n,id,type,asset,option,strike,maturity,vol,quantity,rebate\n"
                  "0,a 1,vanilla,SPX,call,100.5,20270403,0.201,1234.0,n/a\n"
                  ",id,type,asset,option,strike,maturity,vol,quantity,rebate\n"
                  "1,007,digital,SPX,put,99,2027/12/25,,15e5-,-\n"},
        SavedBook{"own_titles",
                  "id;type;asset;option;strike;Expiry;vol;Qty;Notional\n"
                  "a 1;vanilla;SPX;call;100,500;03/04/27;0,201;1.234;5\n007;digital;SPX;put;99;25/12/27;;-1500000;6",
                  {"book.columns={maturity='expiry',quantity='Qty'}", "book.ignore_columns=['notional']",
                   "book.date_order=dmy", "book.decimal=comma"}}),
    [](const auto& one) { return one.param.name; });

std::string problems_of_cells(const std::string& strike, const std::string& maturity, char delimiter = ',') {
  return book_problems(fmt::format("type{0}asset{0}option{0}strike{0}maturity\nvanilla{0}SPX{0}put{0}\"{1}\"{0}{2}\n",
                                   delimiter, strike, maturity));
}

TEST(AmbiguousCell, NamesItsRowAndTheSettingThatResolvesIt) {
  EXPECT_THAT(problems_of_cells("1", "03/04/2027"), AllOf(HasSubstr("book.csv:2: maturity"), HasSubstr("date_order")));
  EXPECT_THAT(problems_of_cells("1", "27/04/30"), HasSubstr("date_order"));
  EXPECT_THAT(problems_of_cells("1,234", "1"), AllOf(HasSubstr("book.csv:2: strike"), HasSubstr("set decimal")));
  EXPECT_THAT(problems_of_cells("1.234", "1", ';'), HasSubstr("set decimal"));
  EXPECT_EQ(problems_of_cells("1.234", "1"), "");
}

TEST(AmbiguousCell, IsNeverTakenForAnotherValue) {
  EXPECT_THAT(problems_of_cells("100%", "1"), HasSubstr("not a percentage"));
  EXPECT_THAT(problems_of_cells("1", "46480"), HasSubstr("format the column as dates"));
  EXPECT_THAT(problems_of_cells("1", "31/02/2027"), HasSubstr("no date"));
  EXPECT_THAT(problems_of_cells("1,5", "0.5"), HasSubstr("decimal mark is a point"));
  for (const char* strike : {"nan", "inf", "1e999", "12abc", "1,23,4", "0x10", "--1", "%", "(-1)", "1 2"})
    EXPECT_THAT(problems_of_cells(strike, "0.5"), HasSubstr("strike: expected")) << strike;
  EXPECT_THAT(book_problems("type,asset,option,maturity,fixings,past_fixings\nasian,SPX,put,0.5,4,100 102"),
              HasSubstr("may be one number or several"));
  EXPECT_THAT(
      book_problems("type,asset,option,strike,maturity,fixings,past_fixings\nasian,SPX,put,1.125,1,4,\"99,98\""),
      AllOf(HasSubstr("may be one number or several"), HasSubstr("\"1.125\", which is ambiguous")));
  EXPECT_THAT(book_problems("type,asset,option,strike,maturity,vol\nvanilla,SPX,put,1,1,#N/A"),
              HasSubstr("vol: expected"));
  EXPECT_THAT(book_problems("type,asset,option,strike,maturity\nvanilla,SPX,put,1,13/04/2027\n"
                            "vanilla,SPX,put,1,04/13/2027\nvanilla,SPX,put,1,05/04/2027"),
              testing::StartsWith("book.csv:4: maturity"));
}

std::string problems_with_column(const std::string& title) {
  return book_problems("type,asset,option,strike,maturity," + title + "\nvanilla,SPX,put,1,1,2");
}

TEST(BookColumn, ThatMayBeAKeyIsRefusedAndAnyOtherIsIgnored) {
  for (const char* title : {"quantitiy", "Qty", "Vol (%)", "volatility", "rtae", "Dividend", "netting", "kappa", "Side",
                            "Buy/Sell", "Long Short", "Multiplier", "American"})
    EXPECT_THAT(problems_with_column(title), AllOf(HasSubstr("book.csv:1: "), HasSubstr("ignore_columns"))) << title;
  for (const char* title : {"Trader", "Date", "Notes", "Price", "Strike ccy", "Bid", "Desk", "Volume", "Status", ""})
    EXPECT_EQ(problems_with_column(title), "") << title;
  EXPECT_THAT(problems_with_column("Strike"), HasSubstr("columns 4 and 6 both give \"strike\""));
  EXPECT_THAT(book_problems("option,strike\nput,1"), HasSubstr("has no column \"type\""));
}

TEST(BookQuotes, AMissingOneCannotSwallowRows) {
  const std::string start = "type,asset,option,strike,maturity,note\nvanilla,SPX,put,1,1,\"open\nvanilla,SPX,put,1,1,";
  for (const char* end : {"x\n", "\"x\"\n"})
    EXPECT_THAT(book_problems(start + end), HasSubstr("book.csv:2: a cell that opens with a quote"));
}

TEST(CsvTable, GivesBackAnyCellsWithTheirLines) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const char delimiter = ",;\t"[trial % 3];
    const std::string line_end = std::array{"\n", "\r\n", "\r"}[trial / 3 % 3];
    std::vector<std::array<std::string, 3>> rows(1 + random() % 5);
    std::vector<int> lines;
    std::string text;
    for (auto& row : rows) {
      lines.push_back(1 + static_cast<int>(std::ranges::count(text, line_end.back())));
      for (std::string& cell : row) {
        for (auto size = random() % 5; size > 0; --size)
          cell += std::array<std::string, 6>{",", ";", "\"", " ", "é", line_end}[random() % 6];
        cell = "<" + cell + ">";
        text += '"';
        for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
        text += '"' + (&cell == &row.back() ? line_end : std::string(1, delimiter));
      }
      if (random() % 3 == 0) text += line_end;
    }
    const CsvTable table(text, delimiter, 100);
    ASSERT_EQ(table.rows().size(), rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(table.rows()[i].line, lines[i]);
      for (std::size_t j = 0; j < 3; ++j) EXPECT_EQ(table.cell(i, j), rows[i][j]);
    }
  }
}

TEST(Cell, AnyNumberHasTheSameBitsInEachNotation) {
  std::mt19937_64 random(6);
  for (int trial = 0; trial < 2000; ++trial) {
    const u64 thousands = 1 + random() % 999;
    const u64 units = random() % 1000;
    const u64 cents = random() % 100;
    const double expected = std::stod(fmt::format("-{}{:03}.{:02}", thousands, units, cents));
    for (const std::string& text : {fmt::format("-{},{:03}.{:02}", thousands, units, cents),
                                    fmt::format("({}.{:03},{:02} €)", thousands, units, cents),
                                    fmt::format("-{}{:03}{:02}%", thousands, units, cents)})
      EXPECT_EQ(as_number(read_cell(text, {})), expected) << text;
  }
}

TEST(Book, AnyDamagedTextIsReadOrRefused) {
  std::mt19937 random(8);
  constexpr std::string_view kLetters = ",;\"\n\r |[]{}%.-/0(e\xff";
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string csv = kCleanBook;
    for (int edit = 0; edit < 3; ++edit)
      csv.replace(random() % csv.size(), random() % 3, 1, kLetters[random() % kLetters.size()]);
    refused += book_problems(csv).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace pathfold::test
