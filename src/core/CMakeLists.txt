find_package(Boost CONFIG REQUIRED)
pathfold_module(core PRIVATE Boost::headers Threads::Threads)
