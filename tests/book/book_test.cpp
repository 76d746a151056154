#include <gmock/gmock.h>

#include <cmath>

#include "book/pricing.hpp"
#include "book/solo_job.hpp"
#include "cuda/emitter.hpp"
#include "support/mixed_book.hpp"
#include "support/pricing.hpp"

namespace pathfold::test {
namespace {

using Books = OnEachBackend;
PATHFOLD_ON_EACH_BACKEND(Books);

Job book_job(const std::string& csv, std::vector<std::string> settings = {}) {
  return read_job(
      {"job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n", std::move(settings), {{"book.csv", csv}}});
}

// The same trades as [[trade]] tables, for the fused kernel, which follows them all along one path.
Results price_fused(Job job) {
  for (std::size_t row = 0; row < job.book->size(); ++row) job.trades.push_back(job.book->trade(row));
  job.book = nullptr;
  Solo solo;
  return simulate(job, make_plan(job), backend(), solo).value();
}

void expect_same(const Estimate& found, const Estimate& expected, double relative) {
  EXPECT_NEAR(found.mean, expected.mean, relative * (1 + std::abs(expected.mean)));
  EXPECT_NEAR(found.std_error, expected.std_error, relative * (0.01 + expected.std_error));
}

TEST_P(Books, ARowWithExactStepsEqualsItsOwnRun) {
  for (const auto& [precision, relative] : {std::pair{"double", 1e-10}, {"single", 3e-4}}) {
    const Job job = book_job(mixed_book(150, "AAB"), {std::string("simulation.precision=") + precision});
    const Results results = price(job, this_backend());
    SoloJob solo(job);
    for (std::size_t row = 0; row < job.book->size(); ++row) {
      SCOPED_TRACE(row);
      EXPECT_EQ(results.trades[row].id, "t" + std::to_string(row));
      if (results.trades[row].type != "worst_of")
        expect_same(results.trades[row].price, price(solo.of(row)).trades[0].price, relative);
    }
  }
}

TEST_P(Books, ARowOnASharedMarketAgreesWithItsOwnRun) {
  const Job job = book_job(mixed_book(90, "BHJ", 2));
  EXPECT_EQ(plan_book(job, 1).shared_markets, 3);
  const Results results = price(job, this_backend());
  SoloJob solo(job);
  for (std::size_t row = 0; row < job.book->size(); ++row) {
    const Estimate& found = results.trades[row].price;
    const Estimate alone = price(solo.of(row)).trades[0].price;
    EXPECT_NEAR(found.mean, alone.mean, 4 * std::hypot(found.std_error, alone.std_error)) << row;
  }
}

TEST_P(Books, TotalsAndTheirErrorsEqualThoseOfOneFusedKernel) {
  // On one asset and one set of dates, both follow the same paths.
  for (const std::string asset : {"A", "H"}) {
    std::string csv = "id,type,asset,option,strike,maturity,fixings,quantity,netting_set\n";
    for (int row = 0; row < 120; ++row) {
      csv += std::to_string(row) + ",asian," + asset + (row % 3 == 0 ? ",put," : ",call,") +
             std::to_string(80 + row % 41) + ",1,6," + std::to_string(row % 5 - 2) +
             (row % 4 == 0   ? ",\n"
              : row % 4 == 1 ? ",east\n"
                             : ",west\n");
    }
    const Job job = book_job(csv, {"simulation.cash_flows=true"});
    const Results expected = price_fused(job);
    for (const Results& found : {price(job, this_backend()), price(book_job(csv), this_backend())}) {
      expect_same(found.portfolio, expected.portfolio, 1e-8);
      ASSERT_EQ(found.netting_sets.size(), 2);
      for (int set = 0; set < 2; ++set) {
        EXPECT_EQ(found.netting_sets[set].name, expected.netting_sets[set].name);
        expect_same(found.netting_sets[set].value, expected.netting_sets[set].value, 1e-8);
      }
      for (const CashFlow& flow : found.trades[7].cash_flows)
        EXPECT_NEAR(flow.amount, expected.trades[7].cash_flows.at(0).amount, 1e-10);
      EXPECT_NEAR(found.convergence.at(0).portfolio_price,
                  expected.convergence.at(expected.convergence.size() - found.convergence.size()).portfolio_price,
                  1e-6);
    }
  }
}

TEST_P(Books, AValueThatIsNotFiniteNamesItsTrade) {
  const std::string csv =
      "id,type,asset,maturity,script\nsound,script,A,1,on maturity { pay spot }\n"
      "fragile,script,A,1,on maturity { pay log(spot - 70) }\n";
  EXPECT_THAT([&] { price(book_job(csv, {"simulation.paths=1e12"}), this_backend()); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("trade 'fragile'")));
}

TEST_P(Books, LatticeRowsCountInTheTotals) {
  const Results results =
      price(book_job("id,type,asset,option,strike,maturity,method,quantity,netting_set\n"
                     "tree,vanilla,A,call,100,1,binomial,2,both\npaths,vanilla,A,call,100,1,,-2,both\n"),
            this_backend());
  EXPECT_NEAR(results.trades[0].price.mean, 9.4134034, 1e-4);
  EXPECT_TRUE(agrees(results.portfolio, 0));
  EXPECT_NEAR(results.portfolio.std_error, 2 * results.trades[1].price.std_error, 1e-9);
  EXPECT_EQ(results.netting_sets.at(0).value.mean, results.portfolio.mean);
}

TEST_P(Books, TotalsKeepTheirErrorBesideRareHugeAndIdleRows) {
  const std::string header = "id,type,option,strike,maturity,cash,spot,vol,quantity\n";
  const Results rare =
      price(book_job(header + "a,digital,call,1.55,1,5e9,1.1,0.1,1\n", {"simulation.paths=1e5"}), this_backend());
  EXPECT_GT(rare.trades[0].price.std_error, 0);
  expect_same(rare.portfolio, rare.trades[0].price, 1e-9);

  const Results idle =
      price(book_job(header + "a,vanilla,call,100,1,,100,0.2,1\nb,vanilla,call,1e4,1,,100,0.2,1e11\n"), this_backend());
  EXPECT_NEAR(idle.portfolio.std_error / idle.trades[0].price.std_error, 1, 1e-3);
  EXPECT_EQ(idle.trades[0].doubtful, 0);
  EXPECT_GT(idle.trades[1].price.mean, 0);
}

TEST(Rewriting, KeepsAStateThatNeverChanges) {
  const std::string job = mixed_market() + R"([[trade]]
id = 'barrier'
type = 'barrier'
asset = 'A'
option = 'call'
strike = 95
maturity = 1
knock = 'down_out'
barrier = 83
monitoring = 4
)";
  const Estimate plain = price(job).trades[0].price;
  for (const std::string setting : {"antithetic", "control_variate", "importance_sampling"}) {
    const Results found = price(job, {"simulation.cash_flows=true", "simulation." + setting + "=true"});
    EXPECT_TRUE(agrees(plain, found.trades[0].price.mean, 0, 6)) << setting;
  }
}

TEST(BookPlan, RowsThatWatchUntilDifferentDatesShareTheirTable) {
  std::string csv = "type,asset,option,strike,knock,barrier,monitoring,maturity\n";
  for (int row = 0; row < 400; ++row)
    csv += "barrier,H,call,100,down_out,80,continuous," + std::to_string((1 + row * 37 % 400) / 200.0) + "\n";
  const BookPlan plan = plan_book(book_job(csv), 2);
  EXPECT_LT(plan.program.tables.size(), 100 * plan.times.size());
}

TEST(BookPlan, HasAKernelPerStructureAndRunsEqualLoopsOnce) {
  const BookPlan plan = plan_book(book_job(mixed_book(3000, "AHJ")), 2);
  const BookPlan larger = plan_book(book_job(mixed_book(9000, "AHJ")), 2);
  EXPECT_EQ(larger.program.sets.size(), plan.program.sets.size());
  EXPECT_LT(plan.program.sets.size(), 50);
  EXPECT_GT(plan.shared_loops, 0);
}

TEST(BookPlan, DoesNotDependOnTheThreads) {
  const Job job = book_job(mixed_book(500, "ABHJ"));
  const RowProgram one = plan_book(job, 1).program;
  const RowProgram many = plan_book(job, 7).program;
  EXPECT_EQ(one.constants, many.constants);
  EXPECT_EQ(one.tables, many.tables);
  ASSERT_EQ(one.sets.size(), many.sets.size());
  for (std::size_t i = 0; i < one.sets.size(); ++i) {
    EXPECT_EQ(emit_row_kernel(one.sets[i], Precision::single), emit_row_kernel(many.sets[i], Precision::single));
  }
}

}  // namespace
}  // namespace pathfold::test
