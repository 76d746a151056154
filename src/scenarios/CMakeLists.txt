pathfold_module(scenarios PUBLIC pathfold_book)
