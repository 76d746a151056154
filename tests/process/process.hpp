// For tests that start programs and give them files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pathfold::test {

using Words = std::vector<std::string>;

// A new empty folder that is removed afterwards.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  void write(std::string_view name, std::string_view bytes) const;
  // Sorted, with hidden files.
  Words names() const;

 private:
  std::filesystem::path path_;
};

struct Finished {
  int status = 0;  // 128 plus the signal if one killed it; 124 if it hung
  std::string out;
  std::string err;
  long peak_kilobytes = 0;  // of resident memory
};

// Finds the program on PATH and runs it in `folder`, with no shell.
Finished run_process(const Words& command, const std::filesystem::path& folder = ".");

std::filesystem::path this_program();
// The start of a command line for ranks on this machine. Follow it with "-n", a count and the program.
Words local_mpirun();

Words operator+(Words first, const Words& second);
int occurrences(std::string_view text, std::string_view part);

}  // namespace pathfold::test
