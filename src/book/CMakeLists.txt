pathfold_module(book PUBLIC pathfold_engine)
