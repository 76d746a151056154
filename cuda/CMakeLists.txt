pathfold_module(cuda PUBLIC pathfold_exec)
