find_package(Boost CONFIG REQUIRED)
pathfold_module(variance PUBLIC pathfold_exec pathfold_market PRIVATE pathfold_cpu Boost::headers)
