find_package(hwy CONFIG REQUIRED)
pathfold_tests(backends pathfold_test_support hwy::hwy)
