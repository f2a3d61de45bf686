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

# A worker starts in half the time from one file with its bytecode as from the runtime's sources.
file(GLOB_RECURSE RUNTIME CONFIGURE_DEPENDS runtime/*.ts runtime/*.sql)
add_custom_command(
  OUTPUT "${LIB}/runtime/main.js"
  COMMAND rm -rf "${LIB}/runtime"
  COMMAND "${BUN}" build runtime/main.ts --target=bun --bytecode "--outdir=${LIB}/runtime" > /dev/null
  COMMAND "${BUN}" build runtime/testing/preload.ts --target=bun "--outdir=${LIB}/runtime" > /dev/null
  COMMAND cp runtime/croft.d.ts runtime/testing/test.d.ts "${LIB}/runtime"
  DEPENDS ${RUNTIME} "${BUN}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  COMMENT "Bundling the runtime"
  VERBATIM)

# The npm package for apps, in both kinds of module.
set(PACKAGE "${LIB}/package")
configure_file(package/package.json.in "${PACKAGE}/package.json" @ONLY)
file(GLOB PACKAGE_SOURCES CONFIGURE_DEPENDS package/*)
add_custom_command(
  OUTPUT "${PACKAGE}/read.js"
  COMMAND cp package/read.d.ts package/README.md LICENSE "${PACKAGE}"
  COMMAND cp package/read.d.ts "${PACKAGE}/read.d.cts"
  COMMAND "${BUN}" build package/main.ts --target=node --format=cjs "--outfile=${PACKAGE}/read.cjs" > /dev/null
  COMMAND "${BUN}" build package/main.ts --target=node "--outfile=${PACKAGE}/read.js" > /dev/null
  DEPENDS ${PACKAGE_SOURCES} "${BUN}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  COMMENT "Bundling the npm package"
  VERBATIM)

# The web page. The editor and the charts are in files of their own, which load when they are first shown.
file(GLOB_RECURSE WEB CONFIGURE_DEPENDS web/*)
add_custom_command(
  OUTPUT "${LIB}/web/main.js"
  COMMAND rm -rf "${LIB}/web"
  COMMAND "${BUN}" build main.tsx style/main.css --production --splitting "--entry-naming=[name].[ext]"
          "--chunk-naming=[name]-[hash].[ext]" "--outdir=${LIB}/web" > /dev/null
  COMMAND cp index.html icon.svg "${LIB}/web"
  DEPENDS ${WEB} package-lock.json "${BUN}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/web"
  COMMENT "Bundling the web page"
  VERBATIM)

add_custom_target(lib ALL DEPENDS "${LIB}/web/main.js" "${LIB}/typescript/tsc" "${LIB}/runtime/main.js" "${PACKAGE}/read.js")
