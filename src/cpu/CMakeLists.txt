find_package(hwy CONFIG REQUIRED)
pathfold_module(cpu PUBLIC pathfold_exec PRIVATE hwy::hwy Threads::Threads)
# Highway compiles these files once per instruction set, by including them again.
set_source_files_properties(simd.cpp column_simd.cpp tree_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Highway's one-lane fallback lacks operations that Philox needs, so SSSE3 (2006) is the baseline.
  set_source_files_properties(simd.cpp PROPERTIES COMPILE_OPTIONS -mssse3)
endif()
