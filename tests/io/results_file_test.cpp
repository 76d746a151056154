// What is written comes back, and what was not written is refused.
#include "io/results_file.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "io/hdf5_file.hpp"
#include "io/report.hpp"
#include "tests/io/sample_record.hpp"
#include "tests/process/process.hpp"

namespace pathfold::test {
namespace {

class ResultsFile : public testing::Test {
 protected:
  RunRecord round_trip() {
    write_results(path_, record_, std::chrono::steady_clock::now());
    return read_results(path_, ResultsPart::everything);
  }

  // Empty if the file is accepted.
  std::string refusal() const {
    try {
      read_results(path_, ResultsPart::everything);
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  ScratchFolder folder_;
  std::filesystem::path path_ = folder_ / "r.h5";
  RunRecord record_ = sample_record();
};

TEST_F(ResultsFile, GivesBackEveryField) {
  using testing::ElementsAre;
  using testing::FieldsAre;
  const RunRecord read = round_trip();
  const Results& results = read.results;
  EXPECT_EQ(json_report(read), json_report(record_));
  EXPECT_EQ(read.input, record_.input);
  EXPECT_EQ(results.times, record_.results.times);
  EXPECT_THAT(results.trades[0].price, FieldsAre(5.781234, 0.000812, 5.779642, 5.782826, 8.1, 1.5, 2.5));
  EXPECT_THAT(results.trades[1].outputs[0].value, FieldsAre(1.25, 0.01, 1.23, 1.27, 0.7, 0.8, 0.9));
  EXPECT_THAT(results.portfolio, FieldsAre(11.4, 0.002, 11.396, 11.404, 16.2, 1.4, 2.4));
  EXPECT_THAT(results.convergence,
              ElementsAre(FieldsAre(512, 11, 0.5, ElementsAre(5.5, 0.3), ElementsAre(0.25, 0.01)),
                          FieldsAre(1024, 11.5, 0.25, ElementsAre(5.75, 0.31), ElementsAre(0.12, 0.02))));
  EXPECT_THAT(results.sample, FieldsAre(ElementsAre("A", "BB"), 1, record_.results.sample.spots));
  EXPECT_EQ(results.accumulators.chunk_paths, 512);
  EXPECT_EQ(results.accumulators.centring, record_.results.accumulators.centring);
  EXPECT_EQ(results.accumulators.sums, record_.results.accumulators.sums);
  EXPECT_THAT(results.ranks.at(1),
              FieldsAre("node22", FieldsAre("cuda", "GPU two", "sm_80", "GPU-2", 3), 424, 0.06, 1.25));
}

TEST_F(ResultsFile, GivesBackWhatOnlyABookHas) {
  record_.results.trades[1].netting_set = "CSA 1";
  record_.results.netting_sets = {{"CSA 1", {10, 0.5, 9, 11, 3, 2, 1}, 1}};
  record_.results.convergence = {{512, 11, 0.5}, {1024, 11.5, 0.25}};
  record_.left_out = {{7, 1, "x", "strike: bad"}};
  const RunRecord read = round_trip();
  EXPECT_EQ(json_report(read), json_report(record_));
  EXPECT_EQ(read.left_out, record_.left_out);
  EXPECT_EQ(read.results.trades[1].netting_set, "CSA 1");
  EXPECT_EQ(read.results.netting_sets.at(0).doubtful, 1);
  EXPECT_THAT(read.results.netting_sets.at(0).value, testing::FieldsAre(10, 0.5, 9, 11, 3, 2, 1));
  EXPECT_EQ(read.results.convergence.at(1).portfolio_price, 11.5);
  EXPECT_FALSE(Hdf5File(path_, Hdf5File::Mode::read).has("/convergence/price"));
}

TEST_F(ResultsFile, HoldsABookAcrossChunksAndALongIdCostsOnlyItsOwnBytes) {
  std::vector<TradeResult>& trades = record_.results.trades;
  trades.resize(140'001);
  for (std::size_t i = 0; i < trades.size(); ++i) trades[i].price.mean = std::sqrt(static_cast<double>(i));
  trades[7].id = std::string(100'000, 'x');
  const RunRecord read = round_trip();
  EXPECT_LT(std::filesystem::file_size(path_), 200 * trades.size());
  EXPECT_TRUE(std::ranges::equal(read.results.trades, trades, [](const TradeResult& a, const TradeResult& b) {
    return a.id == b.id && a.price.mean == b.price.mean;
  }));
}

TEST_F(ResultsFile, OpensInH5dumpWithTheFixedNames) {
  round_trip();
  const Finished dump = run_process({"h5dump", "-a", "/format_version", "-d", "/trades/id", "-d", "/trades/price", "-d",
                                     "/trades/std_error", "-d", "/sample/spot", path_});
  if (dump.status == 127) GTEST_SKIP() << "h5dump is not installed";
  EXPECT_EQ(dump.status, 0) << dump.err;
  for (const char* part :
       {"(0): 2\n", "\"call", "5.78123, 0.333333", "0.000812, nan", "( 1, 3, 2 )", "DIMENSION_LIST"}) {
    EXPECT_THAT(dump.out, testing::HasSubstr(part));
  }
  EXPECT_EQ(run_process({"h5dump", path_}).status, 0);
}

TEST_F(ResultsFile, DamageIsFoundOrChangesNothing) {
  round_trip();
  const std::string intact = read_file(path_);
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 150; ++trial) {
    std::string bytes = intact;
    const std::size_t at = random() % (bytes.size() - 64);
    // Lost blocks read as zeros, which a Fletcher sum accepts.
    if (trial % 2 == 0) bytes.replace(at, 64, 64, '\0');
    if (trial % 2 == 1) bytes[at] = static_cast<char>(bytes[at] ^ (1 << (random() % 8)));
    folder_.write("r.h5", bytes);
    try {
      EXPECT_EQ(json_report(read_results(path_, ResultsPart::estimates)), json_report(record_)) << at;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(ResultsFile, APriceThatWasZeroedWithItsChecksumIsFound) {
  round_trip();
  std::string bytes = read_file(path_);
  const double price = record_.results.trades[0].price.mean;
  const std::size_t at = bytes.find(std::string_view(reinterpret_cast<const char*>(&price), sizeof price));
  folder_.write("r.h5", bytes.replace(at, 20, 20, '\0'));
  EXPECT_THAT(refusal(), testing::HasSubstr("is damaged or incomplete (/trades/price"));
}

TEST_F(ResultsFile, OtherFilesAreRefusedWithTheReason) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal(), HasSubstr("r.h5: cannot be read: No such file"));
  folder_.write("r.h5", "[simulation]\n");
  EXPECT_THAT(refusal(), HasSubstr("is not an HDF5 file"));
  round_trip();
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) / 2);
  EXPECT_THAT(refusal(), HasSubstr("is damaged or incomplete"));

  const auto write_header = [&](const std::string& format, int version) {
    Hdf5File file(path_, Hdf5File::Mode::create);
    file.set_attribute("/", "format", format);
    file.set_attribute("/", "format_version", version);
    file.close();
  };
  write_header("weather", 1);
  EXPECT_THAT(refusal(), HasSubstr("not a results file"));
  write_header("pathfold results", 99);
  EXPECT_THAT(refusal(), HasSubstr("has format version 99"));
}

}  // namespace
}  // namespace pathfold::test
