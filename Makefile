# The front door: each target installs what it lacks, and CMake does the building. See docs/reference/install.md.
PREFIX ?= /usr/local
DUCKDB ?=
WERROR ?= OFF
FUZZ_SECONDS ?= 60

BUN := .deps/lib/bun
PACKAGES := node_modules/.package-lock.json
OPTIMISED := $(CURDIR)/build/bin/croft
CHECKED := $(CURDIR)/build-checked/bin/croft
THREADS := $(CURDIR)/build-threads/bin/croft
C_FILES = $(shell find src tests fuzz -name '*.[ch]')

# $(call configure,FOLDER,OPTIONS). CMake refuses a build folder that has moved, so that one starts afresh.
configure = grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$(CURDIR)" $(1)/CMakeCache.txt || rm -f $(1)/CMakeCache.txt; \
	cmake -S "$(CURDIR)" -B "$(CURDIR)/$(1)" -G Ninja $(2) -DCROFT_DUCKDB="$(DUCKDB)" \
	-DCMAKE_COMPILE_WARNING_AS_ERROR=$(WERROR) --no-warn-unused-cli >/dev/null

.NOTPARALLEL:
.PHONY: all checked deps tools demo test test-checked test-threads test-cluster sweep fuzz bench lint format install uninstall dist clean

all: deps
	@$(call configure,build,-DCMAKE_BUILD_TYPE=Release)
	@cmake --build build

checked: deps
	@$(call configure,build-checked,-DCMAKE_BUILD_TYPE=Debug -DCROFT_CHECKED=ON)
	@cmake --build build-checked --target all units

deps: tools $(PACKAGES)
	@scripts/fetch bun $(if $(DUCKDB),,duckdb duckdb-header)

tools:
	@scripts/need build

$(PACKAGES): package-lock.json | tools
	npm ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error
	@touch $@

demo: all
	@scripts/demo

test: all checked
	@scripts/need test
	@scripts/fetch duckdb-oldest minio
	@CROFT="$(OPTIMISED)" CROFT_CHECKED="$(CHECKED)" scripts/test $(TESTS)

# The sweep and the unit tests always use the checked build, and `make install` never does.
test-checked: TESTS ?= $(filter-out %/sweep.test.ts %/unit.test.ts %/install.test.ts,$(wildcard tests/*.test.ts))
test-checked: all checked
	@scripts/need test
	@scripts/fetch duckdb-oldest minio
	@CROFT="$(CHECKED)" CROFT_CHECKED="$(CHECKED)" scripts/test $(TESTS)

# The tests in which several threads are at work, under ThreadSanitizer.
test-threads: TESTS ?= $(patsubst %,tests/%.test.ts,concurrency large_files plan preview terminal transform_each unit)
test-threads: deps
	@$(call configure,build-threads,-DCMAKE_BUILD_TYPE=Debug -DCROFT_THREADS=ON)
	@cmake --build build-threads --target all unit-operations
	@CROFT="$(THREADS)" CROFT_CHECKED="$(THREADS)" CROFT_UNIT=operations scripts/test $(TESTS)

# Against a Trino cluster, with the sanitizers. The last file ends the cluster's worker.
# On queries this small, Java's optimising compiler would cost more than it saves.
test-cluster: TESTS ?= $(filter-out %/lost_worker.ts,$(wildcard tests/cluster/*.ts))
test-cluster: checked
	@scripts/need test
	@scripts/fetch trino
	@CROFT="$(CHECKED)" JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 scripts/cluster \
		sh -c 'scripts/test $(TESTS) && scripts/test tests/cluster/lost_worker.ts'

sweep: checked
	@CROFT="$(CHECKED)" CROFT_CHECKED="$(CHECKED)" CROFT_SWEEP=all scripts/test tests/sweep.test.ts

fuzz: deps
	@scripts/need fuzz
	@export CC=clang; $(call configure,build-fuzz,-DCMAKE_BUILD_TYPE=Debug -DCROFT_CHECKED=ON -DCROFT_FUZZ=ON)
	@cmake --build build-fuzz --target lib fuzzers
	@scripts/fuzz $(FUZZ_SECONDS) $(FUZZERS)

bench: all
	@scripts/need bench
	@$(BUN) bench/main.ts $(BENCH)

lint: checked
	@scripts/need lint
	scripts/check-layers build-checked
	shellcheck .ci/run $(wildcard scripts/*)
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc -p .
	node_modules/.bin/tsc -p web
	node_modules/.bin/tsc -p bench
	@echo clang-tidy; printf '%s\n' $(filter-out tests/tsan/%,$(filter %.c,$(C_FILES))) | xargs -n 1 -P "$$(nproc)" clang-tidy --quiet -p build-checked

format: $(PACKAGES)
	@scripts/need lint
	@clang-format -i $(C_FILES)
	@node_modules/.bin/biome check --write --linter-enabled=false

install: all
	@scripts/install "$(DESTDIR)$(PREFIX)"

uninstall:
	@scripts/install --remove "$(DESTDIR)$(PREFIX)"

dist: all
	@scripts/need dist
	@scripts/dist

clean:
	rm -rf build build-checked build-threads build-fuzz dist
