#include "tests/process/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/files.hpp"

namespace pathfold::test {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "pathfold-test-XXXXXX";
  require(::mkdtemp(name.data()) != nullptr, "cannot make a scratch folder");
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void ScratchFolder::write(std::string_view name, std::string_view bytes) const {
  PendingFile file(path_ / name);
  file.write(bytes);
  std::filesystem::rename(file.path(), path_ / name);
}

Words ScratchFolder::names() const {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Finished run_process(const Words& command, const std::filesystem::path& folder) {
  // Signals that whoever started the tests has blocked or ignored would not reach mpirun.
  Words words = Words{"env", "--default-signal", "timeout", "--kill-after=10", "120"} + command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  const ScratchFolder streams;
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  const auto redirect = [&](int descriptor, const std::filesystem::path& path) {
    return ::posix_spawn_file_actions_addopen(&actions, descriptor, path.c_str(), O_RDWR | O_CREAT, 0600) == 0;
  };
  require(::posix_spawn_file_actions_init(&actions) == 0 && redirect(0, streams / "in") &&
              redirect(1, streams / "out") && redirect(2, streams / "err") &&
              ::posix_spawn_file_actions_addchdir_np(&actions, folder.c_str()) == 0 &&
              ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0 &&
              ::posix_spawn_file_actions_destroy(&actions) == 0 && ::wait4(child, &status, 0, &usage) == child,
          "cannot run a test's process");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams / "out"),
          read_file(streams / "err"), usage.ru_maxrss};
}

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

Words local_mpirun() {
  return {"env",
          "OMPI_ALLOW_RUN_AS_ROOT=1",
          "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "OMPI_MCA_plm=isolated",  // needs no ssh
          "OMPI_MCA_oob_tcp_if_include=lo",
          "OMPI_MCA_odls_base_sigkill_timeout=0",  // or each failure takes two seconds
          "HWLOC_COMPONENTS=-opencl",              // or an OpenCL driver may swallow mpirun's USR1
          "mpirun",
          "--oversubscribe",
          "--bind-to",
          "none"};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace pathfold::test
