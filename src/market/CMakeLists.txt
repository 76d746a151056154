find_package(Eigen3 CONFIG REQUIRED)
pathfold_module(market PUBLIC pathfold_core PRIVATE Eigen3::Eigen)
