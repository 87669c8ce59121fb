foreach(isa IN LISTS EIGENMLP_ISAS)
  add_executable(check_${isa} check_engine.cpp ${PROJECT_SOURCE_DIR}/cpp/bindings/cpu.cpp)
  target_link_libraries(check_${isa} PRIVATE eigenmlp_engine_${isa})
endforeach()
