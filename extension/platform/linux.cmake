# How the shell embeds the core and is linked on Linux.
set(here ${CMAKE_CURRENT_LIST_DIR})
target_sources(paimon PRIVATE ${here}/linux.cpp ${here}/linux_image.cpp)
set_source_files_properties(${here}/linux_image.cpp PROPERTIES
  COMPILE_DEFINITIONS "CORE_PATH=\"${CORE_DIR}/core.so\""
  OBJECT_DEPENDS ${CORE_DIR}/core.so
  SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(paimon PROPERTIES LINK_DEPENDS ${here}/linux_exports.map)
target_link_options(paimon PRIVATE -Wl,--gc-sections -Wl,--no-undefined -Wl,--wrap=__cxa_atexit
  -Wl,--version-script=${here}/linux_exports.map)

# DuckDB's archive needs a newer libstdc++ than old systems have, so a portable build brings its own. libgcc stays the
# system's: with a second unwinder, the first exception would abort the process.
if(PORTABLE)
  add_library(host_libstdcxx SHARED ${here}/linux_host_libstdcxx.cpp)
  set_target_properties(host_libstdcxx PROPERTIES NO_SONAME ON)
  target_link_options(host_libstdcxx PRIVATE -nostdlib -Wl,-soname,libstdc++.so.6)
  set_target_properties(paimon PROPERTIES SKIP_BUILD_RPATH ON)
  target_link_libraries(paimon PRIVATE host_libstdcxx rt)
  target_link_options(paimon PRIVATE -static-libstdc++)
endif()
