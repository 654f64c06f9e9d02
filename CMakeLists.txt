# Builds the C++ shell around the Go core. Run `make`, which fetches and builds the inputs named here.
cmake_minimum_required(VERSION 3.18)
project(paimon VERSION 0.1.0 LANGUAGES CXX)

foreach(input PLATFORM DUCKDB_VERSION DUCKDB_HEADERS DUCKDB_LIBRARY CORE_DIR)
  if(NOT ${input})
    message(FATAL_ERROR "${input} is not set. Build with `make`.")
  endif()
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS extension/*.cpp)
list(FILTER sources EXCLUDE REGEX "/extension/platform/[^/]*$")
add_library(paimon MODULE ${sources})
set_target_properties(paimon PROPERTIES
  PREFIX "" SUFFIX .duckdb_extension
  CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_VISIBILITY_PRESET hidden)

string(REGEX REPLACE "_.*" "" system ${PLATFORM})
include(extension/platform/${system}.cmake)

set(warnings -Wall -Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # The new warnings of a compiler that we do not build with must not stop an installation.
  if(CMAKE_CXX_COMPILER_VERSION MATCHES "^(12|14)\\.")
    list(APPEND warnings -Werror)
  endif()
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    list(APPEND warnings -Wno-redundant-move) # older compilers need those moves
  endif()
endif()

# NDEBUG must match the released DuckDB, whose classes have other layouts without it.
target_compile_definitions(paimon PRIVATE NDEBUG DUCKDB_BUILD_LOADABLE_EXTENSION)
target_compile_options(paimon PRIVATE -O2 ${warnings} -ffunction-sections -fdata-sections)
target_include_directories(paimon PRIVATE extension bridge ${CORE_DIR})
target_include_directories(paimon SYSTEM PRIVATE
  ${DUCKDB_HEADERS}/src/include
  ${DUCKDB_HEADERS}/third_party/fmt/include
  ${DUCKDB_HEADERS}/third_party/concurrentqueue)
target_precompile_headers(paimon PRIVATE <duckdb.hpp>)

find_package(Threads REQUIRED)
target_link_libraries(paimon PRIVATE ${DUCKDB_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(paimon PRIVATE ${STRIP})

# DuckDB's own code is not instrumented, and has other copies of the type information that the vptr check compares.
if(SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(paimon PRIVATE ${sanitizers} -O0 -g1)
  target_link_options(paimon PRIVATE ${sanitizers})
endif()

# DuckDB loads only a file whose footer names its own version and platform.
file(WRITE ${PROJECT_BINARY_DIR}/platform ${PLATFORM})
add_custom_command(TARGET paimon POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND}
  -DEXTENSION=$<TARGET_FILE:paimon> -DABI_TYPE=CPP -DVERSION_FIELD=v${DUCKDB_VERSION}
  -DEXTENSION_VERSION=${PROJECT_VERSION} -DPLATFORM_FILE=${PROJECT_BINARY_DIR}/platform
  -DNULL_FILE=${DUCKDB_HEADERS}/scripts/null.txt -P ${DUCKDB_HEADERS}/scripts/append_metadata.cmake)
