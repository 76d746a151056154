pathfold_module(risk PUBLIC pathfold_variance)
