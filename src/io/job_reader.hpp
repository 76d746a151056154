// From the text of a job to a validated Job.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/job.hpp"

namespace pathfold {

// All that a job is made from, so that other ranks, and later readers of the results, need no files.
struct JobInput {
  std::string name;                          // the job file as the user named it
  std::string text;                          // its TOML
  std::vector<std::string> settings;         // each "a.b=value" of --set, in order
  std::map<std::string, std::string> files;  // the files that it names, by the name that it uses

  bool operator==(const JobInput&) const = default;
};

struct LeftOutRow {
  u64 line = 0;
  u64 trades_before = 0;  // its place among the trades that are priced
  std::string id;
  std::string reason;  // a line for each problem

  bool operator==(const LeftOutRow&) const = default;
};

// What a book holds but the job does not use.
struct BookOmissions {
  std::vector<LeftOutRow> rows;      // bad ones, which the job asks to skip
  std::vector<std::string> columns;  // the titles that are no keys

  bool operator==(const BookOmissions&) const = default;
};

class CsvBook;

struct LoadedJob {
  JobInput input;
  Job job;
  BookOmissions omissions;
  std::shared_ptr<CsvBook> book;  // that of the job, if any
};

// Reads the file and those that it names. Throws InputError with every problem.
LoadedJob load_job(const std::filesystem::path& path, std::vector<std::string> settings);

// The same without touching the disk.
LoadedJob load_stored_job(JobInput input);
// Only its job.
Job read_job(const JobInput& input);

// For problems that only planning finds, such as a missing fixing. Leaves their rows out of the job's book, if all
// belong to rows and it skips bad ones, so that planning can start again. Otherwise throws InputError.
void leave_out_or_refuse(LoadedJob& loaded, const std::vector<Problem>& problems);

}  // namespace pathfold
