#include "cli/console.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "core/errors.hpp"
#include "io/text_format.hpp"

namespace pathfold {
namespace {

std::optional<int> terminal_width(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

// mpirun reads a rank's standard error from a pipe and copies it to its own, so its own is what counts.
std::optional<int> mpirun_terminal_width() {
  namespace fs = std::filesystem;
  std::error_code error;
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr || !fs::is_fifo("/proc/self/fd/2", error)) return std::nullopt;
  const fs::path parent = fmt::format("/proc/{}", ::getppid());
  // Any other parent, such as a wrapper script, may be sending the pipe to a file.
  const fs::path program = fs::read_symlink(parent / "exe", error).stem();
  if (program != "orterun" && program != "prte" && program != "mpirun") return std::nullopt;
  const fs::path terminal = fs::read_symlink(parent / "fd/2", error);
  if (terminal.parent_path() != "/dev/pts") return std::nullopt;

  const int descriptor = ::open(terminal.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const std::optional<int> width = terminal_width(descriptor);
  ::close(descriptor);
  return width;
}

}  // namespace

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw RunError("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_message(std::string_view text) { print_raw_message(printable_lines(text) + "\n"); }

// A message that cannot be written has nowhere to be reported, and must not end the run.
void print_raw_message(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::optional<int> message_terminal_width() {
  const char* const kind = std::getenv("TERM");
  if (kind == nullptr || std::string_view(kind) == "dumb") return std::nullopt;
  const std::optional<int> width = terminal_width(STDERR_FILENO);
  return width ? width : mpirun_terminal_width();
}

}  // namespace pathfold
