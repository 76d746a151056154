add_test(NAME Slurm.BatchScriptOnTwoNodes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/batch_test.sh $<TARGET_FILE:pathfold>)
set_tests_properties(Slurm.BatchScriptOnTwoNodes PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
                                                            WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
