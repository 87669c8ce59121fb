add_library(eigenmlp_original STATIC crand.cpp dataset.cpp nn.cpp printout.cpp)
target_include_directories(eigenmlp_original PUBLIC ..)
target_link_libraries(eigenmlp_original PUBLIC eigenmlp_eigen)

add_executable(eigenmlp-original main.cpp)
target_link_libraries(eigenmlp-original PRIVATE eigenmlp_original)
# One copy where the package finds it, and one on the user's PATH.
install(TARGETS eigenmlp-original RUNTIME DESTINATION eigenmlp)
if(SKBUILD)
  install(TARGETS eigenmlp-original RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()
