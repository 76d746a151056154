pathfold_tests(api pathfold::pathfold pathfold_test_process)
