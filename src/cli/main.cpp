// The pathfold program.
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/same_launch.hpp"
#include "cli/stop_signals.hpp"
#include "core/errors.hpp"
#include "mpi/agreement.hpp"
#include "mpi/supervise.hpp"

namespace pathfold {
namespace {

void dispatch(const Options& options, Communicator& ranks, std::chrono::steady_clock::time_point started) {
  on_every_rank(ranks, [&] {
    if (options.command == Command::bad_usage) throw InputError({}, options.text);
  });
  require_same_launch(options, ranks);
  switch (options.command) {
    case Command::run: return run_command(options, ranks, started);
    case Command::merge: return merge_command(options, ranks, started);
    case Command::devices: return devices_command(ranks);
    case Command::check: return on_root(ranks, [&] { check_command(options); });
    case Command::explain: return on_root(ranks, [&] { explain_command(options); });
    case Command::show: return on_root(ranks, [&] { show_command(options); });
    case Command::show_job: return on_root(ranks, [&] { show_job_command(options); });
    case Command::extract: return on_root(ranks, [&] { extract_command(options); });
    case Command::init: return on_root(ranks, [&] { init_command(options); });
    case Command::help: return on_root(ranks, [&] { print_result(options.text); });
    case Command::bad_usage: return;
  }
}

}  // namespace
}  // namespace pathfold

int main(int argc, char** argv) {
  using namespace pathfold;
  const auto started = std::chrono::steady_clock::now();
  // A file size limit then fails the write, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const Options options = parse_options(argc, argv);
  if (options.command == Command::run || options.command == Command::merge) catch_warning_signal();
  return supervise([&] { return options.alone ? Launch{} : detect_launch(std::getenv); },
                   [&](Communicator& ranks) { dispatch(options, ranks, started); },
                   [](const std::string& message) { print_message("error: " + message); });
}
