add_library(gpupool_trial STATIC disk.c pool.c trial.c)
target_link_libraries(gpupool_trial PUBLIC gpupool_rig m)
# What the daemon would tell its operator comes to pool.c instead.
target_link_options(gpupool_trial INTERFACE LINKER:--wrap=log_failure)

add_executable(simulate simulate.c agents.c agents_recall.c backups.c invariants.c model.c
                        model_entries.c model_metering.c model_requests.c network.c people.c
                        restores.c rests.c secrecy.c)
add_executable(faults faults.c history.c)
foreach(program simulate faults)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${program} PRIVATE gpupool_trial)
endforeach()

add_test(NAME simulation COMMAND simulate)
add_test(NAME disk_faults COMMAND faults)
add_test(NAME planted_bugs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/plant ${PROJECT_BINARY_DIR})
# A cost makes CTest start these long ones first.
set_tests_properties(disk_faults simulation planted_bugs PROPERTIES LABELS sim COST 10)
