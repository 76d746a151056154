pathfold_tests(input pathfold_input)
