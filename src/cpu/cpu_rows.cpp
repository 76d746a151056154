// Runs a row program on the CPU. A task is one group of rows on one chunk of paths.
#include "cpu/cpu_rows.hpp"

#include <cmath>
#include <mutex>

#include "cpu/chunk_sums.hpp"
#include "cpu/cpu_counter.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/workers.hpp"

namespace pathfold {
namespace {

constexpr u64 kLockStride = 97;

template <class Real>
class CpuRows final : public RowExecutable {
 public:
  CpuRows(const RowProgram& program, const TileLoops<Real>& loops, int threads)
      : program_(program),
        loops_(loops),
        threads_(threads),
        constants_(program.constants.begin(), program.constants.end()),
        tables_(program.tables.begin(), program.tables.end()),
        sums_(program.outputs) {
    for (const RowSet& set : program.sets) kernels_.emplace_back(set.kernel, loops);
  }

  // With a chunk for each thread the stages that have few rows keep them all busy.
  u64 most_paths_at_once() const override {
    return std::max(program_.fewest_paths_at_once(),
                    std::min(threads_ * program_.chunk_paths, paths_within(u64{1} << 30, program_)));
  }

  void set_scaling(const RowScaling& scaling) override { scaling_ = &scaling; }

  void run_rows(Stream stream, PathRange paths, GroupShare share) override {
    require_whole_chunks(paths, program_.chunk_paths);
    paths_ = paths;
    stride_ = chunks_in(paths.size(), kRoundPaths) * kRoundPaths;
    buffer_.resize(stride_ * program_.slots);
    totals_.assign(stride_ * program_.total_words(), 0);
    std::size_t groups_before = 0;
    for (std::size_t i = 0; i < program_.sets.size(); ++i) {
      const RowSet& set = program_.sets[i];
      run_set(set, kernels_[i], stream, set.stores ? GroupShare{} : share, groups_before);
      if (!set.stores) groups_before += set.groups.size();
    }
  }

  void edit_totals(const std::function<void(std::span<i64>)>& edit) override { edit(totals_); }

  void sum_totals(PathRange part) override {
    for_each_task(program_.totals, threads_, [&](std::size_t total) {
      const std::size_t output = program_.first_total_output() + total;
      const double unit = 1 / scaling_->total_scales[total];
      ChunkSums<Real> chunk(loops_, 1);
      alignas(64) std::array<Real, kTilePaths> values{};
      for (u64 done = part.first - paths_.first; done < part.end - paths_.first; done += kTilePaths) {
        const i64* tile = &totals_[kTotalWords * total * stride_ + done];
        for (int lane = 0; lane < kTilePaths; ++lane)
          values[lane] = static_cast<Real>(total_of_words(tile[lane], tile[stride_ + lane]) * unit);
        chunk.add_tile(0, values.data(), paths_in_tile(done), scaling_->centring[output]);
        if ((done + kTilePaths) % program_.chunk_paths == 0) chunk.move_into(sums_, output);
      }
      chunk.move_into(sums_, output);
    });
  }

  Sums take_sums(int first_output, int count) override {
    const std::span<i64> words =
        sums_.words().subspan(std::size_t{kOutputWords} * first_output, std::size_t{kOutputWords} * count);
    Sums taken(count);
    std::ranges::swap_ranges(words, taken.words());
    taken.carry();
    return taken;
  }

  std::unique_ptr<PathCounter> make_counter() override {
    return make_cpu_counter({[this] { return paths_.size(); }, std::bind_front(&CpuRows::read_tile, this)}, threads_);
  }

 private:
  void read_tile(PathValue value, u64 first, double* values) const {
    if (value.is_total == 0) {
      const Real* tile = buffer_.data() + first * program_.slots + std::size_t{kTilePaths} * value.index;
      for (int path = 0; path < kTilePaths; ++path) values[path] = tile[lane_of(path)];
      return;
    }
    const i64* tile = &totals_[stride_ * kTotalWords * value.index + first];
    const double unit = 1 / scaling_->total_scales[value.index];
    for (int path = 0; path < kTilePaths; ++path)
      values[path] = total_of_words(tile[lane_of(path)], tile[stride_ + lane_of(path)]) * unit;
  }

  // One thread's state while it works through a set.
  class Worker {
   public:
    Worker(CpuRows& rows, const RowSet& set, const LoadedKernel<Real>& kernel, Stream stream)
        : rows_(rows),
          set_(set),
          chunk_sums_(rows.loops_, set.stores ? 0 : set.kernel.outputs),
          values_(rows.program_.chunk_paths),
          amounts_(values_.size()),
          interpreter_(kernel, stream, [this](int output, Real* values) { receive(output, values); }) {}

    // `first` counts from the start of the buffer.
    void run(const RowGroup& group, u64 first, double limit) {
      const u64 end = std::min(first + rows_.program_.chunk_paths, rows_.paths_.size());
      first_ = first;
      std::ranges::fill(values_, Real{0});
      for (const Row& row : std::span(set_.rows).subspan(group.first_row, group.rows)) {
        row_ = &row;
        for (tile_ = first; tile_ < end; tile_ += kTilePaths) {
          interpreter_.run_tile(rows_.paths_.first + tile_, {.constants = rows_.constants_.data() + row.constants,
                                                             .table = rows_.tables_.data() + row.table,
                                                             .row_stride = row.row_stride,
                                                             .steps = row.steps,
                                                             .first_factor = row.first_factor,
                                                             .buffer = slot(0),
                                                             .draw_slots = set_.draw_slots});
        }
        chunk_sums_.move_into(rows_.sums_, set_.stores ? 0 : row.first_output);
      }
      if (set_.stores) return;
      if (group.is_apart == 0) add_to_total(0, end, limit);
      if (group.total > 0) add_to_total(group.total, end, limit);
    }

   private:
    Real* slot(std::size_t index) const {
      return rows_.buffer_.data() + tile_ * rows_.program_.slots + index * kTilePaths;
    }

    void receive(int output, Real* values) {
      const int index = row_->first_output + output;
      if (set_.stores) {
        std::copy_n(values, kTilePaths, slot(index));
        return;
      }
      if (output == 0) rows_.loops_.add_scaled(&values_[tile_ - first_], values, static_cast<Real>(row_->weight));
      chunk_sums_.add_tile(output, values, rows_.paths_in_tile(tile_), rows_.scaling_->centring[index]);
    }

    // A lock for the chunk costs far less than an atomic addition for each path.
    void add_to_total(int total, u64 end, double limit) {
      const double scale = rows_.scaling_->total_scales[total];
      i64* words = &rows_.totals_[rows_.stride_ * kTotalWords * total + first_];
      u64 plain = (end - first_) / kTilePaths * kTilePaths;
      for (u64 at = 0; at < plain; ++at) {
        if (!fits_fine_word(values_[at], limit)) {
          plain = at / kTilePaths * kTilePaths;
          break;
        }
        amounts_[at] = nearest_integer(values_[at] * scale);
      }
      const std::scoped_lock lock(rows_.locks_[(total + first_ / values_.size() * kLockStride) % rows_.locks_.size()]);
      for (u64 at = 0; at < plain; ++at) words[at] += amounts_[at];
      for (u64 path = plain; path < end - first_; ++path) {
        const u64 at = path / kTilePaths * kTilePaths + lane_of(static_cast<int>(path % kTilePaths));
        const auto add = [&](int word, i64 amount) { words[word * rows_.stride_ + at] += amount; };
        if (!add_to_words(values_[at], scale, limit, add)) {
          const std::size_t output = rows_.program_.first_total_output() + total;
          ChunkSums<Real>::add_atomically(rows_.sums_.words()[output * kOutputWords + kSumRejectedWord], 1);
        }
      }
    }

    CpuRows& rows_;
    const RowSet& set_;
    const Row* row_ = nullptr;
    u64 first_ = 0;
    u64 tile_ = 0;
    ChunkSums<Real> chunk_sums_;
    std::vector<Real> values_;  // of the group so far
    std::vector<i64> amounts_;
    Interpreter<Real> interpreter_;
  };

  void run_set(const RowSet& set, const LoadedKernel<Real>& kernel, Stream stream, GroupShare share,
               std::size_t groups_before) {
    const std::size_t first_group = share.first_after(groups_before);
    if (first_group >= set.groups.size()) return;
    const u64 groups = chunks_in(set.groups.size() - first_group, share.count);
    const u64 tasks = groups * chunks_in(paths_.size(), program_.chunk_paths);
    std::atomic<u64> next = 0;
    run_path_workers(static_cast<int>(std::min<u64>(threads_, tasks)), [&] {
      Worker worker(*this, set, kernel, stream);
      for (u64 task = next++; task < tasks; task = next++) {
        const std::size_t group = first_group + task % groups * share.count;
        worker.run(set.groups[group], task / groups * program_.chunk_paths,
                   set.stores ? 0 : scaling_->group_limits[groups_before + group]);
      }
    });
  }

  int paths_in_tile(u64 first) const { return static_cast<int>(std::min<u64>(kTilePaths, paths_.size() - first)); }

  const RowProgram& program_;
  const TileLoops<Real>& loops_;
  int threads_;
  std::vector<Real> constants_;
  std::vector<Real> tables_;
  std::vector<LoadedKernel<Real>> kernels_;
  const RowScaling* scaling_ = nullptr;
  Sums sums_;
  PathRange paths_;
  u64 stride_ = 0;
  std::vector<Real> buffer_;           // [tile][slot][lane]
  std::vector<i64> totals_;            // [total][word][tile][lane]
  std::array<std::mutex, 256> locks_;  // of the totals' chunks
};

}  // namespace

std::unique_ptr<RowExecutable> load_cpu_rows(const RowProgram& program, Precision precision, const SimdTarget& target,
                                             int threads) {
  if (precision == Precision::single) return std::make_unique<CpuRows<float>>(program, target.in_single, threads);
  return std::make_unique<CpuRows<double>>(program, target.in_double, threads);
}

}  // namespace pathfold
