# A front for CMake. Each target installs the Debian packages that it lacks, or says how to.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CORPUS ?= $(BUILD)/corpus
CMAKE_FLAGS ?=

.PHONY: all test-programs example test lint corpus bench check-corpus soak fuzz clean

all: $(BUILD)/CMakeCache.txt
	@cmake --build $(BUILD) -j $(JOBS)

$(BUILD)/CMakeCache.txt:
	@tools/require build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

test-programs: all
	@cmake --build $(BUILD) -j $(JOBS) --target test-programs

example: all
	@examples/run $(BUILD)

test: test-programs
	@tools/require test
	@tests/run $(BUILD)

lint: all
	@tools/require lint
	@tools/lint $(BUILD)

corpus:
	@tools/require test
	bench/make-corpus $(CORPUS)

bench: all corpus
	bench/score --compiler $(BUILD)/wavec $(CORPUS) bench/triton

clean:
	rm -rf $(BUILD)

MAKEFLAGS += --no-print-directory
