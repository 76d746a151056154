#include "cuda/cuda_path_store.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/threads.hpp"
#include "cuda/emitter.hpp"
#include "cuda/launch_setup.hpp"
#include "cuda/sweep_arguments.hpp"
#include "cuda/sweep_source.hpp"
#include "cuda/thread_shape.hpp"

namespace pathfold {
namespace {

// The items of all sets of a wave, one set after another. Its memory is kept for the next wave.
template <class T>
class WavePool {
 public:
  // These two return where the items start.
  std::size_t reserve(std::size_t count) {
    constexpr std::size_t kAlignment = 16 / std::min<std::size_t>(sizeof(T), 16);
    return std::exchange(used_, used_ + chunks_in(count, kAlignment) * kAlignment);
  }
  template <class Items>
  std::size_t add(const Items& items) {
    const std::size_t first = reserve(items.size());
    added_.resize(used_);
    std::ranges::copy(items, added_.begin() + static_cast<std::ptrdiff_t>(first));
    return first;
  }

  // Makes room on the GPU and copies what was added. What is reserved after it belongs to the next wave.
  void settle() {
    buffer_.make_room(used_);
    buffer_.upload_front(std::exchange(added_, {}));
    used_ = 0;
  }

  T* at(std::size_t place) const { return buffer_.data() + place; }
  const DeviceBuffer<T>& buffer() const { return buffer_; }

 private:
  std::vector<T> added_;
  std::size_t used_ = 0;
  DeviceBuffer<T> buffer_{0};
};

struct SetKernels {
  const GpuFunction* recording;
  const GpuFunction* sweeping;
};

// Trains sets side by side, with one wait for them all.
class WaveTrainer {
 public:
  explicit WaveTrainer(Gpu& gpu) : gpu_(gpu) {}

  void train(std::span<const TrainingSet> sets, std::span<const SetKernels> kernels, std::vector<Fits>& fits) {
    std::vector<Places> places;
    for (const TrainingSet& set : sets) places.push_back(place(set));
    Fits all(fits_.reserve(0));
    [](auto&... pools) { (pools.settle(), ...); }(single_data_, double_data_, recorded_, dates_, progress_, work_,
                                                  fits_);
    for (std::size_t i = 0; i < sets.size(); ++i) {
      const auto in = [&](const auto& data) { record(sets[i], places[i], *kernels[i].recording, data); };
      is_single(sets[i]) ? in(single_data_) : in(double_data_);
    }
    gpu_.fence();
    for (std::size_t i = 0; i < sets.size(); ++i) sweep(sets[i], places[i], *kernels[i].sweeping, sets.size());
    Gpu::finish();
    fits_.buffer().download(all);
    for (std::size_t i = 0; i < sets.size(); ++i)
      fits.emplace_back(all.data() + places[i].fits, all.data() + places[i].fits + numbers_in_fits(sets[i]));
  }

 private:
  struct Places {
    std::size_t constants, table, recorded, dates, progress, values, moments, fits;
  };

  static bool is_single(const TrainingSet& set) { return set.precision == Precision::single; }

  // They depend on the paths alone, since they fix the order of the sums.
  static u64 part_paths_of(const TrainingSet& set) {
    constexpr u64 kMostParts = 1024;
    return chunks_in(set.paths, kMostParts * kBlockThreads) * kBlockThreads;
  }
  static u64 parts_of(const TrainingSet& set) { return chunks_in(set.paths, part_paths_of(set)); }
  static std::size_t numbers_in_fits(const TrainingSet& set) { return set.dates.size() * fit_size(set.design.shape); }

  Places place(const TrainingSet& set) {
    std::vector<SweepDate> dates;
    for (const StoredDate& date : set.dates) {
      dates.push_back({.is_holders = date.is_holders, .guide = date.guide});
      std::ranges::transform(date.outputs, dates.back().starts, [&](int output) { return output * set.paths; });
    }
    const auto add_data = [&](const std::vector<double>& data) {
      return is_single(set) ? single_data_.add(data) : double_data_.add(data);
    };
    return {.constants = add_data(set.kernel.constants),
            .table = add_data(set.kernel.table),
            .recorded = recorded_.reserve(set.recorded_numbers()),
            .dates = dates_.add(dates),
            .progress = progress_.add(std::array{SweepProgress{}}),
            .values = work_.reserve(set.paths),
            .moments = work_.reserve((parts_of(set) + 1) * slices_in(set.design.shape) * kSliceMoments),
            .fits = fits_.reserve(numbers_in_fits(set))};
  }

  template <class Real>
  void record(const TrainingSet& set, const Places& places, const GpuFunction& recording, const WavePool<Real>& data) {
    LaunchArguments<Real> arguments = launch_arguments<Real>(set.kernel, set.stream, {0, set.paths});
    arguments.constants = data.at(places.constants);
    arguments.table = data.at(places.table);
    arguments.math = gpu_.math_tables();
    gpu_.launch(recording, set.paths / shape_for_recording(set.kernel, set.paths).round_paths,
                RecordArguments<Real>{arguments, recorded_.at(places.recorded)});
  }

  // A block that waits for a date holds its place. So sets that run together get fewer blocks than they have tasks.
  void sweep(const TrainingSet& set, const Places& places, const GpuFunction& sweeping, u64 together) {
    constexpr u64 kResidentBlocks = 6;  // on a multiprocessor
    const u64 tasks = parts_of(set) + slices_in(set.design.shape);
    const u64 room = kResidentBlocks * gpu_.multiprocessors() / std::min<u64>(together, Gpu::kStreams);
    gpu_.launch(sweeping, std::min(tasks, room),
                SweepArguments{.recorded = recorded_.at(places.recorded),
                               .dates = dates_.at(places.dates),
                               .progress = progress_.at(places.progress),
                               .values = work_.at(places.values),
                               .moments = work_.at(places.moments),
                               .fits = fits_.at(places.fits),
                               .paths = set.paths,
                               .date_count = static_cast<int>(set.dates.size()),
                               .parts = static_cast<int>(parts_of(set)),
                               .part_paths = static_cast<int>(part_paths_of(set)),
                               .first_value = set.value});
  }

  Gpu& gpu_;
  WavePool<float> single_data_;
  WavePool<double> double_data_;
  WavePool<Recorded> recorded_;
  WavePool<SweepDate> dates_;
  WavePool<SweepProgress> progress_;
  WavePool<double> work_;
  WavePool<double> fits_;
};

class CudaPathStore final : public PathStore {
 public:
  explicit CudaPathStore(Gpu& gpu) : gpu_(gpu), trainer_(gpu) {}

  void load(std::span<const TrainingSet> sets) override {
    std::vector<std::array<std::string, 2>> sources(sets.size());
    for_each_task(sets.size(), default_thread_count(), [&](std::size_t i) {
      const TrainingSet& set = sets[i];
      sources[i] = {emit_recording_kernel(set.kernel, set.precision, set.paths), sweep_source(set.design)};
    });
    std::vector<std::string> missing;
    for (const auto& of_set : sources) {
      for (const std::string& source : of_set) {
        if (!functions_.contains(source) && std::ranges::count(missing, source) == 0) missing.push_back(source);
      }
    }
    std::vector<GpuFunction> loaded = gpu_.load_all(missing, "run_paths");
    for (std::size_t i = 0; i < missing.size(); ++i) functions_.emplace(missing[i], std::move(loaded[i]));
    kernels_.clear();
    for (const auto& [recording, sweeping] : sources)
      kernels_.push_back({&functions_.at(recording), &functions_.at(sweeping)});
  }

  std::vector<Fits> fit(std::span<const TrainingSet> sets) override {
    require(sets.size() == kernels_.size(), "training sets were not loaded");
    std::vector<Fits> fits;
    while (fits.size() < sets.size())
      trainer_.train(first_wave_of(sets.subspan(fits.size())), std::span(kernels_).subspan(fits.size()), fits);
    return fits;
  }

 private:
  std::span<const TrainingSet> first_wave_of(std::span<const TrainingSet> sets) {
    if (most_bytes_ == 0 && sets.size() > 1) most_bytes_ = std::min<u64>(kMostBytesTogether, Gpu::free_bytes() / 4);
    std::size_t count = 1;
    u64 bytes = sets[0].recorded_bytes();
    while (count < sets.size() && (bytes += sets[count].recorded_bytes()) <= most_bytes_) ++count;
    return sets.first(count);
  }

  Gpu& gpu_;
  std::map<std::string, GpuFunction> functions_;  // by source
  std::vector<SetKernels> kernels_;               // of the loaded sets
  u64 most_bytes_ = 0;
  WaveTrainer trainer_;
};

}  // namespace

std::unique_ptr<PathStore> make_cuda_path_store(Gpu& gpu) { return std::make_unique<CudaPathStore>(gpu); }

}  // namespace pathfold
