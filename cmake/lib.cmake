# The target `lib` fills lib/croft/, so that the build tree has the layout of an installed one.
set(LIB "${CMAKE_BINARY_DIR}/lib/croft")
set(BUN "${CMAKE_SOURCE_DIR}/.deps/lib/bun")
file(MAKE_DIRECTORY "${LIB}")

add_custom_command(
  OUTPUT "${LIB}/typescript/tsc"
  BYPRODUCTS "${LIB}/bun" "${LIB}/libduckdb.so"
  COMMAND "${CMAKE_SOURCE_DIR}/scripts/stage" "${LIB}" "${DUCKDB_LIBRARY}"
  DEPENDS scripts/stage package-lock.json "${BUN}" "${DUCKDB_LIBRARY}"
  COMMENT "Bundling DuckDB, Bun and TypeScript"
  VERBATIM)

# Outside a release the runtime is a link to its sources, so that an edit needs no build.
set(place_runtime ln -s)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set(place_runtime cp -R)
endif()
file(GLOB_RECURSE RUNTIME CONFIGURE_DEPENDS runtime/*)
add_custom_command(
  OUTPUT runtime.stamp
  COMMAND rm -rf "${LIB}/runtime"
  COMMAND ${place_runtime} "${CMAKE_SOURCE_DIR}/runtime" "${LIB}/runtime"
  COMMAND touch runtime.stamp
  DEPENDS runtime ${RUNTIME}
  COMMENT "Placing the runtime"
  VERBATIM)

add_custom_target(lib ALL DEPENDS "${LIB}/typescript/tsc" runtime.stamp)
