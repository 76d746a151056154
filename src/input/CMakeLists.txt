find_package(tomlplusplus CONFIG REQUIRED)
pathfold_module(input PUBLIC pathfold_market PRIVATE tomlplusplus::tomlplusplus)
