#include "cli/stop_signals.hpp"

#include <atomic>

namespace pathfold {
namespace {

// A handler can reach nothing but a global, and may run on any thread.
std::atomic<bool> stop_requested{false};
static_assert(std::atomic<bool>::is_always_lock_free);

// Returns the action that it replaces.
struct sigaction request_stop_on(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { stop_requested = true; };
  action.sa_flags = SA_RESTART;
  struct sigaction before {};
  ::sigaction(signal, &action, &before);
  // The signal mask is inherited, and some launchers leave signals blocked.
  sigset_t only{};
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  return before;
}

}  // namespace

void catch_warning_signal() { request_stop_on(SIGUSR1); }

DeferredTermination::DeferredTermination() : on_term_(request_stop_on(SIGTERM)), on_int_(request_stop_on(SIGINT)) {}

DeferredTermination::~DeferredTermination() {
  ::sigaction(SIGTERM, &on_term_, nullptr);
  ::sigaction(SIGINT, &on_int_, nullptr);
}

bool is_stop_requested() { return stop_requested; }

}  // namespace pathfold
