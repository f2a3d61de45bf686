# Sets DUCKDB_INCLUDE and DUCKDB_LIBRARY. croft loads the library when it first needs it, and does not link to it.
set(home "${CMAKE_SOURCE_DIR}/.deps")
if(CROFT_DUCKDB)
  set(home "${CROFT_DUCKDB}")
endif()
find_path(DUCKDB_INCLUDE duckdb.h PATHS "${home}/include" "${home}" NO_DEFAULT_PATH NO_CACHE)
find_library(DUCKDB_LIBRARY libduckdb.so PATHS "${home}" PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}"
             NO_DEFAULT_PATH NO_CACHE)
if(NOT DUCKDB_INCLUDE OR NOT DUCKDB_LIBRARY)
  message(FATAL_ERROR "${home} does not hold both duckdb.h and libduckdb.so. Plain `make` fetches them.")
endif()

if(CROFT_DUCKDB)
  include(CheckCSourceRuns)
  set(CMAKE_REQUIRED_INCLUDES "${DUCKDB_INCLUDE}")
  set(CMAKE_REQUIRED_LIBRARIES "${DUCKDB_LIBRARY}")
  unset(IS_DUCKDB_2 CACHE)
  check_c_source_runs([[
    #include <duckdb.h>
    #include <string.h>
    int main(void) { return strncmp(duckdb_library_version(), "v2.", 3) != 0; }]] IS_DUCKDB_2)
  if(NOT IS_DUCKDB_2)
    message(FATAL_ERROR "${DUCKDB_LIBRARY} is not a DuckDB 2 that runs here. Plain `make` fetches one.")
  endif()
endif()
