// Runs a row program on the GPU. A block is one group of rows on one chunk of paths.
#include "cuda/cuda_rows.hpp"

#include "cuda/cuda_counter.hpp"
#include "cuda/emitter.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/row_arguments.hpp"

namespace pathfold {
namespace {

// Enough to fill a GPU from a stage with a single row.
constexpr u64 kMostUsefulPaths = u64{1} << 22;
constexpr u64 kMostRowBlocks = u64{1} << 30;

template <class Real>
class CudaRows final : public RowExecutable {
 public:
  CudaRows(const RowProgram& program, Precision precision, Gpu& gpu)
      : program_(program),
        gpu_(gpu),
        constants_(std::vector<Real>(program.constants.begin(), program.constants.end())),
        tables_(std::vector<Real>(program.tables.begin(), program.tables.end())),
        centring_(program.outputs),
        sums_(std::size_t{kOutputWords} * program.outputs) {
    u64 most_groups = program.totals;
    for (const RowSet& set : program.sets) {
      sets_.push_back({DeviceBuffer<Row>(set.rows), DeviceBuffer<RowGroup>(set.groups),
                       DeviceBuffer<int>(set.draw_slots), DeviceBuffer<u32>(set.kernel.sobol_table)});
      most_groups = std::max<u64>(most_groups, set.groups.size());
    }
    functions_ = gpu.load_all(row_sources(program, precision), "run_paths");
    // A quarter, since ranks may share the GPU.
    most_paths_ = std::min({std::max(paths_within(Gpu::free_bytes() / 4, program), program.fewest_paths_at_once()),
                            kMostRowBlocks / most_groups * program.chunk_paths});
    most_paths_ = std::min(most_paths_, std::max(kMostUsefulPaths, program.fewest_paths_at_once()));
  }

  u64 most_paths_at_once() const override { return most_paths_; }

  void set_scaling(const RowScaling& scaling) override {
    centring_.upload(scaled_centring<Real>(scaling.centring));
    total_scales_ = DeviceBuffer<double>(scaling.total_scales);
    group_limits_ = DeviceBuffer<double>(scaling.group_limits);
  }

  void run_rows(Stream stream, PathRange paths, GroupShare share) override {
    require_whole_chunks(paths, program_.chunk_paths);
    prepare(stream, paths);
    std::size_t groups_before = 0;
    for (std::size_t i = 0; i < sets_.size(); ++i) {
      const RowSet& set = program_.sets[i];
      const GroupShare mine = set.stores ? GroupShare{} : share;
      const std::size_t first = mine.first_after(groups_before);
      RowArguments<Real> arguments = shared_;
      arguments.rows = sets_[i].rows.data();
      arguments.groups = sets_[i].groups.data();
      arguments.draw_slots = sets_[i].draw_slots.data();
      arguments.paths.sobol_table = sets_[i].sobol_table.data();
      arguments.group_limits += groups_before;
      arguments.first_group = static_cast<int>(first);
      arguments.group_step = mine.count;
      arguments.group_count = first < set.groups.size() ? chunks_in(set.groups.size() - first, mine.count) : 0;
      if (i > 0 && set.stage > program_.sets[i - 1].stage) gpu_.fence();
      gpu_.launch(functions_[i], arguments.group_count * chunks_, arguments,
                  set.stores ? 0 : program_.chunk_paths * sizeof(Real));
      if (!set.stores) groups_before += set.groups.size();
    }
  }

  void edit_totals(const std::function<void(std::span<i64>)>& edit) override {
    std::vector<i64> words(shared_.stride * program_.total_words());
    totals_.download(words);
    edit(words);
    totals_.upload_front(words);
  }

  void sum_totals(PathRange part) override {
    RowArguments<Real> arguments = shared_;
    arguments.totals += part.first - shared_.paths.first_path;
    arguments.paths.first_path = part.first;
    arguments.group_step = 1;
    arguments.group_count = program_.totals;
    gpu_.fence();
    gpu_.launch(functions_.back(), arguments.group_count * chunks_in(part.size(), program_.chunk_paths), arguments);
  }

  Sums take_sums(int first_output, int count) override {
    Gpu::finish();
    Sums taken(count);
    sums_.download(taken.words(), std::size_t{kOutputWords} * first_output);
    sums_.clear(std::size_t{kOutputWords} * first_output, taken.words().size());
    taken.carry();
    return taken;
  }

  std::unique_ptr<PathCounter> make_counter() override {
    return std::make_unique<CudaCounter<Real>>(gpu_, shared_,
                                               sizeof(Real) == 4 ? Precision::single : Precision::double_);
  }

 private:
  struct SetBuffers {
    DeviceBuffer<Row> rows;
    DeviceBuffer<RowGroup> groups;
    DeviceBuffer<int> draw_slots;
    DeviceBuffer<u32> sobol_table;
  };

  void prepare(Stream stream, PathRange paths) {
    const u64 stride = chunks_in(paths.size(), kRoundPaths) * kRoundPaths;
    if (totals_.size() < stride * program_.total_words()) {
      Gpu::finish();
      buffer_ = DeviceBuffer<Real>(0);
      buffer_ = DeviceBuffer<Real>(stride * program_.slots);
      totals_ = DeviceBuffer<i64>(stride * program_.total_words());
    }
    // Clearing also waits for the launches that read the buffer before.
    totals_.clear(0, stride * program_.total_words());
    chunks_ = chunks_in(paths.size(), program_.chunk_paths);
    shared_ = {.paths = launch_arguments<Real>({}, stream, paths),
               .first_total_output = program_.first_total_output(),
               .buffer = buffer_.data(),
               .totals = totals_.data(),
               .stride = stride,
               .total_scales = total_scales_.data(),
               .group_limits = group_limits_.data()};
    shared_.paths.rounds = static_cast<int>(program_.chunk_paths / kRoundPaths);
    shared_.paths.constants = constants_.data();
    shared_.paths.table = tables_.data();
    shared_.paths.math = gpu_.math_tables();
    shared_.paths.centring = centring_.data();
    shared_.paths.sums = sums_.data();
  }

  const RowProgram& program_;
  Gpu& gpu_;
  DeviceBuffer<Real> constants_;
  DeviceBuffer<Real> tables_;
  DeviceBuffer<ScaledCentring<Real>> centring_;
  DeviceBuffer<i64> sums_;
  std::vector<SetBuffers> sets_;
  std::vector<GpuFunction> functions_;  // by set, and then the one that sums totals
  DeviceBuffer<double> total_scales_{0};
  DeviceBuffer<double> group_limits_{0};
  DeviceBuffer<Real> buffer_{0};
  DeviceBuffer<i64> totals_{0};
  u64 most_paths_ = 0;
  u64 chunks_ = 0;
  RowArguments<Real> shared_{};  // by all launches on the current paths
};

}  // namespace

std::vector<std::string> row_sources(const RowProgram& program, Precision precision) {
  std::vector<std::string> sources;
  for (const RowSet& set : program.sets) sources.push_back(emit_row_kernel(set, precision));
  sources.push_back(emit_totals_kernel(precision));
  return sources;
}

std::unique_ptr<RowExecutable> load_cuda_rows(const RowProgram& program, Precision precision, Gpu& gpu) {
  if (precision == Precision::single) return std::make_unique<CudaRows<float>>(program, precision, gpu);
  return std::make_unique<CudaRows<double>>(program, precision, gpu);
}

}  // namespace pathfold
