pathfold_tests(core pathfold_core)
