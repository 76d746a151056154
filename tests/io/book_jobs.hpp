// Jobs with a book, and the prices of their rows one at a time.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/pricing.hpp"

namespace pathfold::test {

inline const std::string kBookSimulation = "[simulation]\npaths = 64\n";
inline const std::string kBookMarket = R"([market]
rate = 0.03
valuation_date = 2027-01-04
correlation = 0.5
[asset.SPX]
model = "black_scholes"
spot = 100
vol = 0.2
dividends = {times = [0.5], amounts = [1]}
[asset.7203]
model = "heston"
spot = 50
v0 = 0.04
kappa = 1
theta = 0.04
xi = 0.5
rho = -0.5
)";

inline Job book_job(const std::string& csv, std::vector<std::string> settings = {},
                    const std::string& market = kBookMarket) {
  return read_job({"job.toml",
                   kBookSimulation + market + "[book]\nfile = \"book.csv\"\n",
                   std::move(settings),
                   {{"book.csv", csv},
                    {"call.payoff", "on maturity {\n  pay max(spot - level, 0)\n}"},
                    {"broken.payoff", "on maturity {\n  pay spto\n}"}}});
}

// Empty if the book is good.
inline std::string book_problems(const std::string& csv, std::vector<std::string> settings = {},
                                 const std::string& market = kBookMarket) {
  try {
    book_job(csv, std::move(settings), market);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

// As the only [[trade]] of a job.
inline double price_of_row(Job job, std::size_t row) {
  Trade trade = std::exchange(job.book, nullptr)->trade(row);
  if (const std::optional<OwnMarket> own = std::exchange(trade.own_market, std::nullopt)) {
    job.rate = own->rate;
    job.assets = own->assets;
    job.correlation = own->correlation;
  }
  job.trades = {std::move(trade)};
  return price(job).trades.at(0).price.mean;
}

}  // namespace pathfold::test
