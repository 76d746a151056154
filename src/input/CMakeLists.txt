find_package(tomlplusplus CONFIG REQUIRED)
find_path(LIBCSV_INCLUDE_DIR csv.h REQUIRED)
# It is tiny, and compute nodes seldom have it.
find_library(LIBCSV_LIBRARY NAMES libcsv.a csv REQUIRED)
pathfold_module(input PUBLIC pathfold_market PRIVATE tomlplusplus::tomlplusplus ${LIBCSV_LIBRARY})
target_include_directories(pathfold_input SYSTEM PRIVATE ${LIBCSV_INCLUDE_DIR})
