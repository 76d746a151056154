function(pathfold_compile_options target)
  # No implicit fused multiply-adds: the bits must not depend on what the optimiser chooses.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
    $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${PATHFOLD_WERROR}>>:-Werror>)
  if(fmt_VERSION VERSION_GREATER_EQUAL 11)
    # Newer versions have moved fmt::format out of fmt/core.h, and fmt::join out of fmt/format.h.
    target_link_libraries(${target} PRIVATE fmt::fmt)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include fmt/ranges.h>")
  endif()
endfunction()

# Makes the library pathfold_<name> from SOURCES, or else from every .cpp file of the current folder.
function(pathfold_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(pathfold_${name} STATIC ${ARG_SOURCES})
  target_include_directories(pathfold_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  target_link_libraries(pathfold_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE} fmt::fmt)
  pathfold_compile_options(pathfold_${name})
  set_property(GLOBAL APPEND PROPERTY PATHFOLD_MODULES pathfold_${name})
endfunction()

# Makes the test program test_<name> from every .cpp file of the current folder.
function(pathfold_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${ARGN} GTest::gmock_main fmt::fmt)
  # Tests are quicker to build unoptimised; the code under test has the flags that ship.
  target_compile_options(test_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  pathfold_compile_options(test_${name})
  gtest_discover_tests(test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)
endfunction()
