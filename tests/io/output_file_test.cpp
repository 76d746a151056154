// An output is checked early, and never costs the user an existing file.
#include "io/output_file.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "tests/io/sample_record.hpp"
#include "tests/process/process.hpp"

namespace pathfold::test {
namespace {

std::vector<std::filesystem::path> save_with_seed(const std::filesystem::path& path, u64 seed) {
  RunRecord record = sample_record();
  record.results.seed = seed;
  return OutputFile(path, 0).save(record, std::chrono::steady_clock::now());
}

u64 stored_seed(const std::filesystem::path& path) { return read_results(path, ResultsPart::estimates).results.seed; }

TEST(OutputFile, KeepsWhatWasThereUnderTheFirstFreeNumber) {
  const ScratchFolder folder;
  folder.write("r.h5", "notes");
  folder.write("r.1.h5", "more notes");
  EXPECT_THAT(save_with_seed(folder / "r.h5", 1), testing::ElementsAre(folder / "r.2.h5"));
  EXPECT_THAT(save_with_seed(folder / "r.h5", 2), testing::ElementsAre(folder / "r.3.h5"));
  EXPECT_EQ(folder.names(), (Words{"r.1.h5", "r.2.h5", "r.3.h5", "r.h5"}));
  EXPECT_EQ(read_file(folder / "r.1.h5"), "more notes");
  EXPECT_EQ(read_file(folder / "r.2.h5"), "notes");
  EXPECT_EQ(stored_seed(folder / "r.3.h5"), 1);
  EXPECT_EQ(stored_seed(folder / "r.h5"), 2);
}

TEST(OutputFile, JobsThatRaceLoseNothing) {
  constexpr u64 kJobs = 4;
  constexpr u64 kSaves = 6;
  const ScratchFolder folder;
  for (u64 job = 0; job < kJobs; ++job) {
    if (::fork() != 0) continue;
    [&]() noexcept {
      for (u64 i = 0; i < kSaves; ++i) save_with_seed(folder / "r.h5", job * kSaves + i);
    }();
    std::_Exit(0);
  }
  for (int status = 0; ::wait(&status) > 0;) EXPECT_EQ(status, 0);

  std::set<u64> seeds;
  for (const std::string& name : folder.names()) EXPECT_TRUE(seeds.insert(stored_seed(folder / name)).second);
  EXPECT_EQ(seeds.size(), kJobs * kSaves);
  EXPECT_TRUE(std::filesystem::exists(folder / "r.h5"));
}

TEST(OutputFile, WritesThroughALink) {
  const ScratchFolder folder;
  std::filesystem::create_symlink("real.h5", folder / "link.h5");
  save_with_seed(folder / "link.h5", 1);
  save_with_seed(folder / "link.h5", 2);
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link.h5"));
  EXPECT_EQ(stored_seed(folder / "real.h5"), 2);
  EXPECT_EQ(stored_seed(folder / "real.1.h5"), 1);
}

TEST(OutputFile, RefusesAtOnceWhatCannotBeWritten) {
  const ScratchFolder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  const auto expect_refusal = [](const std::filesystem::path& path, u64 bytes, const char* reason) {
    EXPECT_THAT([&] { OutputFile(path, bytes); }, testing::ThrowsMessage<RunError>(testing::HasSubstr(reason)));
  };
  expect_refusal(folder / "missing/r.h5", 0, "No such file or directory");
  expect_refusal(folder.path(), 0, "it is a folder");
  expect_refusal(folder / "pipe", 0, "not a regular file");
  expect_refusal(folder / std::string(300, 'x'), 0, "too long");
  expect_refusal(folder / "r.h5", ~u64{0} - 1, "it needs over");
  EXPECT_EQ(folder.names(), Words{"pipe"});
}

TEST(OutputFile, TheNullDeviceMeansNoFile) { EXPECT_TRUE(OutputFile("/dev/null", 0).is_discarded()); }

}  // namespace
}  // namespace pathfold::test
