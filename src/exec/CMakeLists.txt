pathfold_module(exec PUBLIC pathfold_program)
