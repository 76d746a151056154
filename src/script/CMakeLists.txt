find_package(pegtl REQUIRED)
pathfold_module(script PUBLIC pathfold_models pathfold_products PRIVATE taocpp::pegtl)
