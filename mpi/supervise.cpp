#include "mpi/supervise.hpp"

#include <csignal>

#include "core/files.hpp"
#include "mpi/agreement.hpp"
#include "mpi/world.hpp"

namespace pathfold {
namespace {

// The failure of the whole job; only the root's has a message.
Failure outcome_of(World& world, const std::function<void(Communicator&)>& work,
                   const std::function<void(const std::string&)>& report) {
  try {
    work(world.ranks());
    // A rank that went straight on to MPI_Finalize could not be aborted cleanly by one that fails later.
    on_every_rank(world.ranks(), [] {});
    return {};
  } catch (const AgreedFailure& failure) {
    return {failure.status(), failure.what()};
  } catch (const std::exception& error) {
    const Failure mine = failure_of(error);
    if (Communicator* all = world.meet_after_failure()) return pool_failures(*all, mine);
    report(name_ranks({{world.ranks().rank(), host_name()}}) + ": " + mine.message);
    world.abort(mine.status);
  }
}

}  // namespace

int supervise(const std::function<Launch()>& launch, const std::function<void(Communicator&)>& work,
              const std::function<void(const std::string&)>& report) {
  try {
    World world(launch());
    const Failure failure = outcome_of(world, work, report);
    if (!failure.message.empty() && world.ranks().is_root()) report(failure.message);
    // After any status but 0, launchers send TERM to the ranks that have not left yet, and would then report that.
    if (world.ranks().size() > 1) std::signal(SIGTERM, SIG_IGN);
    world.finish(failure.status);
    return failure.status;
  } catch (const std::exception& error) {
    // The ranks have no way to talk, so each speaks for itself.
    const Failure failure = failure_of(error);
    report(failure.message);
    return failure.status;
  }
}

}  // namespace pathfold
