# One test for each file, so that they run side by side and a skip shows in ctest's summary.
file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
  string(REGEX REPLACE "^test_(.*)\\.py$" "Python.\\1" name ${file})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT PATHFOLD_BUILD=${PROJECT_BINARY_DIR})
endforeach()
