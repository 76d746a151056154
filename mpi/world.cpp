#include "mpi/world.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <thread>

#include "core/errors.hpp"
#include "mpi/agreement.hpp"

namespace pathfold {
namespace {

using namespace std::chrono_literals;

// MPI counts are ints. Pieces far below that limit also bound the scratch memory of a reduction.
constexpr std::size_t kPieceElements = std::size_t{1} << 22;
// A larger reduction would crawl if it moved only when it was polled.
constexpr std::size_t kMostPolledWords = std::size_t{1} << 13;
constexpr auto kFailureMeetingTime = 2s;
// Well within the 30 s after which Slurm kills the ranks that are left.
constexpr auto kLongestFinalising = 10s;

void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING + 1> text{};
  int length = 0;
  if (MPI_Error_string(status, text.data(), &length) != MPI_SUCCESS) text[0] = '\0';
  throw RunError(fmt::format("{} failed with status {}: {}", call, status, text.data()));
}

template <class T, class Send>
void in_pieces(std::span<T> all, Send send) {
  for (std::size_t first = 0; first < all.size(); first += kPieceElements) {
    send(all.data() + first, static_cast<int>(std::min(kPieceElements, all.size() - first)));
  }
}

// Probing for network fabrics takes Open MPI 0.2 s, and one node needs only shared memory.
void prefer_shared_memory() {
  for (const char* choice : {"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl"}) {
    if (std::getenv(choice) != nullptr) return;
  }
  ::setenv("OMPI_MCA_pml", "ob1", 0);
  ::setenv("OMPI_MCA_btl", "self,vader", 0);
}

}  // namespace

// All ranks, on a channel of their own. MPI_Finalize frees it; freeing is collective, so a destructor must not.
class MpiRanks final : public Communicator {
 public:
  MpiRanks(int local_rank, int local_size, int thread_level)
      : local_rank_(local_rank), local_size_(local_size), thread_level_(thread_level) {
    check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &channel_), "MPI_Comm_dup");
    check_mpi(MPI_Comm_rank(channel_, &rank_), "MPI_Comm_rank");
    check_mpi(MPI_Comm_size(channel_, &size_), "MPI_Comm_size");
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }
  int local_size() const override { return local_size_; }
  bool allows_other_threads() const override { return size_ > 1 && thread_level_ >= MPI_THREAD_SERIALIZED; }

  void reduce_sum(std::span<i64> words) override {
    static_assert(sizeof(i64) == 8);
    const bool is_polled = words.size() <= kMostPolledWords;
    if (!is_polled) all_arrive_within(std::chrono::nanoseconds::max());
    in_pieces(words, [&](i64* piece, int count) {
      const void* from = is_root() ? MPI_IN_PLACE : piece;
      void* to = is_root() ? piece : nullptr;
      if (!is_polled) return check_mpi(MPI_Reduce(from, to, count, MPI_INT64_T, MPI_SUM, 0, channel_), "MPI_Reduce");
      MPI_Request request = MPI_REQUEST_NULL;
      check_mpi(MPI_Ireduce(from, to, count, MPI_INT64_T, MPI_SUM, 0, channel_, &request), "MPI_Ireduce");
      wait_for(request);
    });
  }

  std::string broadcast(std::string bytes) override {
    u64 length = bytes.size();
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibcast(&length, 1, MPI_UINT64_T, 0, channel_, &request), "MPI_Ibcast");
    wait_for(request);
    bytes.resize(length);
    in_pieces(std::span(bytes),
              [&](char* piece, int count) { check_mpi(MPI_Bcast(piece, count, MPI_BYTE, 0, channel_), "MPI_Bcast"); });
    return bytes;
  }

  std::vector<std::string> gather(const std::string& bytes) override {
    const u64 length = bytes.size();
    std::vector<u64> lengths(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallgather(&length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, channel_, &request),
              "MPI_Iallgather");
    wait_for(request);

    // Each round takes the next piece of every rank, and all of them together still fit an int.
    const u64 piece = std::numeric_limits<int>::max() / size_;
    std::vector<std::string> all(is_root() ? size_ : 0);
    std::vector<int> counts(size_);
    std::vector<int> offsets(size_ + 1);
    for (u64 first = 0; first < std::ranges::max(lengths); first += piece) {
      for (int i = 0; i < size_; ++i) {
        counts[i] = static_cast<int>(std::min(piece, lengths[i] - std::min(first, lengths[i])));
        offsets[i + 1] = offsets[i] + counts[i];
      }
      std::string round(is_root() ? offsets.back() : 0, '\0');
      check_mpi(MPI_Gatherv(bytes.data() + std::min(first, length), counts[rank_], MPI_BYTE, round.data(),
                            counts.data(), offsets.data(), MPI_BYTE, 0, channel_),
                "MPI_Gatherv");
      for (std::size_t i = 0; i < all.size(); ++i) all[i].append(round, offsets[i], counts[i]);
    }
    return all;
  }

  bool all_arrive_within(std::chrono::nanoseconds limit) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(channel_, &request), "MPI_Ibarrier");
    return wait_for(request, limit);
  }

 private:
  // A blocking call burns a core while the root reads or writes, so long waits sleep. Another thread than the first
  // waits beside the simulation, and sleeps from the start. False if the time ran out.
  bool wait_for(MPI_Request& request, std::chrono::nanoseconds limit = std::chrono::nanoseconds::max()) const {
    const bool is_urgent = std::this_thread::get_id() == first_thread_;
    const auto start = std::chrono::steady_clock::now();
    for (;;) {
      // A collective advances by about one stage in each call.
      for (int call = 0, done = 0; call < 8; ++call) {
        check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
        if (done != 0) return true;
      }
      const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
      if (waited > limit) return false;
      if (is_urgent && waited < 2ms) continue;
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(is_urgent ? waited / 100 : waited + 100us, 2ms));
    }
  }

  std::thread::id first_thread_ = std::this_thread::get_id();
  MPI_Comm channel_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_;
  int local_size_;
  int thread_level_;
};

World::World(const Launch& launch) {
  if (!launch.use_mpi) return;
  if (launch.one_node) prefer_shared_memory();
  // MPI's survey of the hardware would load OpenCL drivers, and those built on LLVM take over USR1.
  ::setenv("HWLOC_COMPONENTS", "-opencl", 0);
  int thread_level = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_level), "MPI_Init_thread");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");

  MPI_Comm node = MPI_COMM_NULL;
  int local_rank = 0;
  int local_size = 1;
  check_mpi(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
  check_mpi(MPI_Comm_rank(node, &local_rank), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(node, &local_size), "MPI_Comm_size");
  check_mpi(MPI_Comm_free(&node), "MPI_Comm_free");
  ranks_ = std::make_unique<MpiRanks>(local_rank, local_size, thread_level);
  failed_ranks_ = std::make_unique<MpiRanks>(local_rank, local_size, thread_level);

  if (ranks_->size() == 1 && launch.ranks.value_or(1) > 1) {
    finish(kExitBadInput);
    throw InputError({},
                     fmt::format("the launcher started {} ranks, but MPI finds only this one, so each would run the "
                                 "whole job. Use the mpirun of the MPI that pathfold was built with.",
                                 *launch.ranks));
  }
}

// Leaving without `finish` makes the launcher end the job, where finalising here could wait for ever.
World::~World() = default;

Communicator& World::ranks() { return ranks_ ? static_cast<Communicator&>(*ranks_) : solo_; }

Communicator* World::meet_after_failure() {
  if (!failed_ranks_) return &solo_;
  try {
    return failed_ranks_->all_arrive_within(kFailureMeetingTime) ? failed_ranks_.get() : nullptr;
  } catch (const RunError&) {
    return nullptr;  // the first failure is the one to report
  }
}

void World::abort(int status) {
  if (ranks_) MPI_Abort(MPI_COMM_WORLD, status);  // returns only if it failed
  std::_Exit(status);
}

void World::finish(int status) {
  if (!ranks_) return;
  ranks_.reset();
  failed_ranks_.reset();
  // Over TCP, Open MPI 4.1.4 now and then spins in MPI_Finalize for half a minute and then crashes.
  const std::jthread watchdog([status](const std::stop_token& finalised) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_for(lock, finalised, kLongestFinalising, [] { return false; });
    if (!finalised.stop_requested()) std::_Exit(status);
  });
  if (MPI_Finalize() != MPI_SUCCESS) throw RunError("MPI_Finalize failed");
}

}  // namespace pathfold
