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
