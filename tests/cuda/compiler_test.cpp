// NVRTC and the kernel cache, neither of which needs a GPU.
#include "cuda/compiler.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <regex>

#include "book/book_plan.hpp"
#include "core/files.hpp"
#include "cuda/emitter.hpp"
#include "cuda/gpu_trees.hpp"
#include "cuda/sweep_source.hpp"
#include "engine/exercise_basis.hpp"
#include "engine/variance_plan.hpp"
#include "process/process.hpp"
#include "support/mixed_book.hpp"
#include "support/pricing.hpp"
#include "support/reference_paths.hpp"

namespace pathfold::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string source_of(const fs::path& job, Precision precision) {
  return cuda_source(make_plan(load_job(job, {}).job).kernel, precision);
}

TEST(Compiler, GetsOneSourceForLocalVolatilityOnAnyGrid) {
  Job job = load_job("configs/local_vol.toml", {}).job;
  const std::string usual = cuda_source(make_plan(job).kernel, Precision::single);
  job.simulation.steps_per_year = 20;
  EXPECT_EQ(cuda_source(make_plan(job).kernel, Precision::single), usual);
}

TEST(Compiler, BuildsEachKindOfRowKernel) {
  const Job job =
      read_job({"job.toml", mixed_market() + "[book]\nfile = 'book.csv'\n", {}, {{"book.csv", mixed_book(40, "BH")}}});
  Precision precision = Precision::single;
  std::vector sources{emit_totals_kernel(precision), emit_counting_kernel(precision)};
  for (const RowSet& set : plan_book(job, 1).program.sets) {
    precision = precision == Precision::single ? Precision::double_ : Precision::single;
    sources.push_back(emit_row_kernel(set, precision));
  }
  for (const std::string& source : sources)
    EXPECT_THAT(compile_cuda(source, {90}, KernelCache()).cubin, testing::StartsWith("\177ELF"));
}

TEST(Compiler, BuildsAKernelWithTiltedJumps) {
  const Job job = read_job({"job.toml", R"(
simulation.paths = 1024
market.rate = 0
asset.A = {model = "merton", spot = 100, vol = 0.03, jump_intensity = 0.002, jump_mean = -0.1, jump_vol = 0.15}
trade = [{id = "far", type = "asian", option = "call", strike = 120, maturity = 1, fixings = 4}])"});
  const Plan plan = make_plan(job);
  const Tuning tuning = find_tuning(job, plan, 1);
  ASSERT_FALSE(tuning.jump_shares.empty());
  const std::string source = cuda_source(tuned_plan(job, plan, tuning)->kernel, Precision::single);
  EXPECT_THAT(compile_cuda(source, {90}, KernelCache()).cubin, testing::StartsWith("\177ELF"));
}

TEST(Compiler, BuildsEveryExample) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator("configs")) {
    if (entry.path().extension() != ".toml") continue;
    SCOPED_TRACE(entry.path());
    const Precision precision = ++count % 2 == 0 ? Precision::single : Precision::double_;
    EXPECT_THAT(compile_cuda(source_of(entry.path(), precision), {90}, KernelCache()).cubin,
                testing::StartsWith("\177ELF"));
  }
  EXPECT_GT(count, 10);
}

TEST(Compiler, BuildsForTheOldestAndNewestArchitecture) {
  const std::vector<int> known = find_compiler().architectures;
  const Kernel kernel = lower(random_program(1));
  for (const int architecture : {std::max(known.front(), 70), known.back()}) {
    for (const auto& [precision, use] :
         {std::pair{Precision::single, KernelUse::sum}, {Precision::double_, KernelUse::sample}}) {
      EXPECT_THAT(compile_cuda(emit_cuda(kernel, precision, use), {architecture}, KernelCache()).log,
                  HasSubstr("sm_" + std::to_string(architecture)));
    }
  }
}

TEST(Compiler, BuildsAdjointSweepsForOldAndNewArchitectures) {
  const std::vector<std::string> settings{"simulation.greeks=first_order", "simulation.greek_method=adjoint",
                                          "simulation.steps_per_year=4"};
  const int oldest = std::max(find_compiler().architectures.front(), 70);
  for (const auto& [job, precision, architecture] : {std::tuple{"configs/local_vol.toml", Precision::double_, 90},
                                                     {"configs/local_vol.toml", Precision::single, oldest},
                                                     {"configs/autocall.toml", Precision::single, 90}}) {
    const Kernel kernel = make_plan(load_job(job, settings).job).kernel;
    ASSERT_NE(kernel.projection, nullptr);
    for (const std::string& source : {cuda_source(kernel, precision), emit_projection_kernel(precision)}) {
      EXPECT_THAT(compile_cuda(source, {architecture}, KernelCache()).cubin, testing::StartsWith("\177ELF"));
    }
  }
}

TEST(Compiler, BuildsTheTreeKernel) {
  EXPECT_THAT(compile_cuda(tree_kernel_source(Precision::single), {90}, KernelCache()).log,
              testing::ContainsRegex("for roll_back_trees[^,]*, 0 bytes spill stores"));
  const int oldest = std::max(find_compiler().architectures.front(), 70);
  EXPECT_THAT(compile_cuda(tree_kernel_source(Precision::double_), {oldest}, KernelCache()).cubin,
              testing::StartsWith("\177ELF"));
}

TEST(Compiler, BuildsTheSweepForTheSmallestAndLargestBasis) {
  EXPECT_FALSE(compile_cuda(sweep_source(ExerciseBasis(1, 1).design()), {75}, KernelCache()).cubin.empty());
  for (const ExerciseBasis& basis : {ExerciseBasis(1, 0), ExerciseBasis(2, ExerciseBasis::kMostMoves, true),
                                     ExerciseBasis(ExerciseBasis::kMostRegressors, ExerciseBasis::kMostMoves)}) {
    EXPECT_THAT(compile_cuda(sweep_source(basis.design()), {90}, KernelCache()).log,
                HasSubstr(" 0 bytes spill stores"));
  }
}

// The limits leave a little room for other compilers. A kernel that passes one has lost resident threads or speed.
TEST(Compiler, TheBenchmarkKernelsKeepTheirPathsPerThreadRegistersAndSpills) {
  struct Budget {
    std::string job;
    Precision precision;
    int lanes;
    int registers;
    int spilled_bytes;
  };
  for (const Budget& budget : {Budget{"european", Precision::single, 8, 48, 0},
                               {"european", Precision::double_, 8, 128, 0},
                               {"asian", Precision::single, 8, 72, 0},
                               {"asian", Precision::double_, 8, 128, 0},
                               {"heston", Precision::single, 8, 128, 0},
                               {"heston", Precision::double_, 4, 168, 0}}) {
    SCOPED_TRACE(budget.job + " in " + std::string(name_of(budget.precision)));
    const std::string source = source_of("tools/benchmark/jobs/" + budget.job + ".toml", budget.precision);
    EXPECT_THAT(source, HasSubstr("PATHFOLD_LANES " + std::to_string(budget.lanes)));
    const std::string log = compile_cuda(source, {90}, KernelCache()).log;
    std::smatch found;
    ASSERT_TRUE(std::regex_search(
        log, found, std::regex(R"(for run_paths[^,]*, (\d+) bytes spill stores[^U]*Used (\d+) registers)")))
        << log;
    EXPECT_LE(std::stoi(found[1]), budget.spilled_bytes);
    EXPECT_LE(std::stoi(found[2]), budget.registers);
  }
}

TEST(Compiler, UsesTheCacheOnlyForTheSameSourceAndTarget) {
  const ScratchFolder folder;
  const KernelCache cache(folder.path());
  const std::string source = "extern \"C\" __global__ void run(int* out) { *out = 1; }";
  const auto is_compiled = [&](const std::string& text, CompileTarget target) {
    return !compile_cuda(text, target, cache).log.empty();
  };
  EXPECT_TRUE(is_compiled(source, {90}));
  EXPECT_FALSE(is_compiled(source, {90}));
  EXPECT_TRUE(is_compiled(source, {80}));
  EXPECT_TRUE(is_compiled(source, {90, KernelBuild::debug}));
  EXPECT_TRUE(is_compiled(source + " ", {90}));
  EXPECT_THAT([&] { is_compiled("nonsense", {90}); }, testing::ThrowsMessage<RunError>(HasSubstr("kernel.cu")));
}

TEST(KernelCache, AnyDamageIsAMiss) {
  const ScratchFolder folder;
  const KernelCache cache(folder.path());
  cache.keep("key", "machine\ncode");
  const std::string name = folder.names().at(0);
  const std::string entry = read_file(folder / name);
  for (std::size_t i = 0; i < entry.size(); ++i) {
    std::string changed = entry;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, entry.substr(0, i)}) {
      folder.write(name, damaged);
      ASSERT_FALSE(cache.find("key")) << damaged;
    }
  }
  cache.keep("key", "machine\ncode");
  EXPECT_EQ(cache.find("key"), "machine\ncode");
  fs::permissions(folder / name, fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.find("key")) << "another user could have changed it";
}

TEST(KernelCache, OnlyTheFirstRankChangesIt) {
  const ScratchFolder folder;
  const char* const before = std::getenv("PATHFOLD_CACHE_DIR");
  const std::optional<std::string> usual = before != nullptr ? std::optional<std::string>(before) : std::nullopt;
  ::setenv("PATHFOLD_CACHE_DIR", folder.path().c_str(), 1);
  const KernelCache first = KernelCache::of_rank(0);
  const KernelCache other = KernelCache::of_rank(1);
  usual ? ::setenv("PATHFOLD_CACHE_DIR", usual->c_str(), 1) : ::unsetenv("PATHFOLD_CACHE_DIR");

  other.keep("key", "code");
  EXPECT_EQ(folder.names().size(), 0);
  first.keep("key", "code");
  const fs::path entry = folder / folder.names().at(0);
  const fs::file_time_type long_ago = fs::last_write_time(entry) - std::chrono::hours(2);
  fs::last_write_time(entry, long_ago);
  EXPECT_EQ(other.find("key"), "code");
  EXPECT_EQ(fs::last_write_time(entry), long_ago);

  const PendingFile abandoned(entry);
  const PendingFile under_way(entry);
  fs::last_write_time(abandoned.path(), long_ago);
  first.keep("another key", "code");
  EXPECT_FALSE(fs::exists(abandoned.path()));
  EXPECT_TRUE(fs::exists(under_way.path()));
}

TEST(KernelCache, StaysWithinItsSizeAndSurvivesAFolderThatCannotBeMade) {
  const ScratchFolder folder;
  folder.write("not-ours", "");
  const KernelCache cache(folder.path(), 3500);
  for (int i = 0; i < 10; ++i) cache.keep(std::to_string(i), std::string(1000, 'x'));
  EXPECT_EQ(folder.names().size(), 4);
  EXPECT_TRUE(fs::exists(folder / "not-ours"));

  const KernelCache broken(folder / "not-ours" / "cache");
  broken.keep("key", "code");
  EXPECT_FALSE(broken.find("key"));
}

}  // namespace
}  // namespace pathfold::test
