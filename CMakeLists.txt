cmake_minimum_required(VERSION 3.21)
project(croft VERSION 0.1.0 LANGUAGES C)

option(CROFT_CHECKED "Build with ASan, UBSan and fault points" OFF)
option(CROFT_THREADS "Build with ThreadSanitizer" OFF)
option(CROFT_FUZZ "Instrument for libFuzzer; needs clang" OFF)
set(CROFT_DUCKDB "" CACHE PATH "Where DuckDB 2 is installed; empty for the one in .deps/")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# No NDEBUG: assertions stay in.
set(CMAKE_C_FLAGS_RELEASE "-O2")
# The loader's work on each cell is spread over several files.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74)
# Loading these as shared libraries takes a tenth of a run with nothing to do, so their archives come first.
# GLib stays shared for the sake of its licence.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
pkg_check_modules(ARCHIVES REQUIRED IMPORTED_TARGET expat jansson libevent_extra libevent_core minizip sqlite3 zlib)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
# xxHash is compiled in from its header.
pkg_check_modules(XXHASH REQUIRED libxxhash)
include(cmake/duckdb.cmake)
include(cmake/lib.cmake)

file(GLOB_RECURSE EMBEDDED CONFIGURE_DEPENDS RELATIVE "${CMAKE_SOURCE_DIR}" docs/*.md templates/* runtime/*.sql)
set(GENERATED "${CMAKE_BINARY_DIR}/generated")
file(CONFIGURE OUTPUT "${GENERATED}/embedded.list" CONTENT "${EMBEDDED}")
add_custom_command(
  OUTPUT "${GENERATED}/embedded_files.inc"
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${EMBEDDED}" "-DOUTPUT=${GENERATED}/embedded_files.inc" -P cmake/embed.cmake
  DEPENDS ${EMBEDDED} "${GENERATED}/embedded.list" cmake/embed.cmake
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  VERBATIM)

# All of the program but its main(), so that unit tests and fuzzers can bring their own.
file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(core OBJECT ${SOURCES} "${GENERATED}/embedded_files.inc")
target_include_directories(core PUBLIC src PRIVATE "${GENERATED}")
target_include_directories(core SYSTEM PUBLIC "${DUCKDB_INCLUDE}" ${XXHASH_INCLUDE_DIRS})
target_compile_definitions(core PUBLIC _GNU_SOURCE CROFT_VERSION="${PROJECT_VERSION}")
target_compile_options(core PUBLIC -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2)
target_compile_options(core PUBLIC "-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=")
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  # Unlike gcc, it objects to a g_autoptr that only guards its scope, and to a local named as a global of libc's.
  target_compile_options(core PUBLIC -Wno-unused-variable -Wno-shadow -Wno-missing-field-initializers)
endif()
target_link_libraries(core PUBLIC PkgConfig::GLIB PkgConfig::ARCHIVES m ${CMAKE_DL_LIBS})
if(CROFT_CHECKED)
  target_compile_definitions(core PUBLIC CROFT_FAULTS)
  target_compile_options(core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  # On kernels with 32 bits of address randomisation, a PIE can be loaded where ASan keeps its heap.
  target_link_options(core PUBLIC -fsanitize=address,undefined -no-pie)
elseif(CROFT_THREADS)
  target_compile_options(core PUBLIC -fsanitize=thread)
  target_link_options(core PUBLIC -fsanitize=thread -no-pie)
  target_sources(core PRIVATE tests/tsan/glib.c)
  file(STRINGS tests/tsan/glib.c WRAPPED REGEX "^WRAP_")
  list(TRANSFORM WRAPPED REPLACE "^[^(]*\\(([a-z_]+).*" "LINKER:--wrap=\\1")
  target_link_options(core PUBLIC ${WRAPPED})
else()
  # DuckDB spends a fifth of a small statement in glibc's malloc. The program's own serves every library.
  target_link_libraries(core PUBLIC PkgConfig::JEMALLOC)
  target_link_options(core PUBLIC -Wl,--undefined=malloc)
endif()
if(CROFT_FUZZ)
  target_compile_options(core PUBLIC -fsanitize=fuzzer-no-link)
endif()

# A program in bin/, where it finds lib/croft/ beside it.
function(add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE core)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
endfunction()

# The target PREFIXs builds a program PREFIX-NAME from each FOLDER/NAME.c. Further arguments go to the linker.
function(add_programs prefix folder)
  add_custom_target(${prefix}s)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.c)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_program(${prefix}-${name} EXCLUDE_FROM_ALL "${file}")
    target_link_options(${prefix}-${name} PRIVATE ${ARGN})
    add_dependencies(${prefix}s ${prefix}-${name})
  endforeach()
endfunction()

add_program(croft src/cli/main.c)
add_programs(unit tests/unit)
add_programs(fuzzer fuzz -fsanitize=fuzzer)
