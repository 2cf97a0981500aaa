# A front for CMake. Each target installs the Debian packages that it lacks, or says how to.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CORPUS ?= $(BUILD)/corpus
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 1800

export WAVEC_BUILD := $(abspath $(BUILD))
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: all test-programs example test lint corpus bench check-piglit check-corpus soak fuzz clean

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

check-piglit: all
	@tools/require test
	bench/make-corpus $(CORPUS) --set piglit
	python3 tests/python/run_piglit.py $(CORPUS)

check-corpus: corpus check-piglit
	python3 tests/python/run_differential.py $(CORPUS) --observe
	python3 tests/python/run_mutation.py $(CORPUS)

soak: test-programs
	$(BUILD)/tests/random-kernels --count 100000 --shrink 3

fuzz: all
	@tools/require test
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS)

clean:
	rm -rf $(BUILD)

MAKEFLAGS += --no-print-directory
