find_package(Boost CONFIG REQUIRED)
pathfold_tests(variance pathfold_test_support pathfold_book Boost::headers)
