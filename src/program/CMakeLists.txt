pathfold_module(program PUBLIC pathfold_core)
