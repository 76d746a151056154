# Built only on request, in a build whose flags hold -fsanitize=fuzzer-no-link: see docs/scripts.md.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_script EXCLUDE_FROM_ALL fuzz_script.cpp)
  target_link_libraries(fuzz_script PRIVATE pathfold_job_reader pathfold_engine -fsanitize=fuzzer)
  pathfold_compile_options(fuzz_script)
endif()
