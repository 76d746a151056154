// The commands of the program.
#pragma once

#include <chrono>

#include "cli/options.hpp"
#include "exec/communicator.hpp"
#include "io/results_file.hpp"

namespace pathfold {

// Every rank calls these three.
void run_command(const Options& options, Communicator& ranks, std::chrono::steady_clock::time_point started);
void merge_command(Options options, Communicator& ranks, std::chrono::steady_clock::time_point started);
void devices_command(Communicator& ranks);

// These are for the root alone.
void check_command(const Options& options);
void explain_command(const Options& options);
void show_command(const Options& options);
void show_job_command(const Options& options);
void extract_command(const Options& options);
void init_command(const Options& options);

// The job that the command line names, with its settings and files.
LoadedJob load_named_job(const Options& options);

}  // namespace pathfold
