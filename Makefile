# A front for CMake. Each target installs the Debian packages that it lacks, or says how to.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CORPUS ?= $(BUILD)/corpus
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 1800
PREFIX ?= /usr/local

export WAVEC_BUILD := $(abspath $(BUILD))
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: all example install package test-programs test lint corpus bench check-piglit check-corpus \
        check-speed check-threads check-package hardware-test soak fuzz clean

all: $(BUILD)/CMakeCache.txt
	@cmake --build $(BUILD) -j $(JOBS)

$(BUILD)/CMakeCache.txt:
	@tools/require build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

test-programs: all
	@tools/require test
	@cmake $(BUILD) >/dev/null
	@cmake --build $(BUILD) -j $(JOBS) --target test-programs

example: all
	@examples/run $(BUILD)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX) --strip
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

package: all
	@tools/require package
	cd $(BUILD) && cpack

test: test-programs
	@tests/run $(BUILD)

lint: all
	@tools/require lint
	@tools/lint $(BUILD)

corpus:
	@tools/require test
	bench/make-corpus $(CORPUS)

bench: test-programs
	@tools/require bench
	bench/run $(BUILD) $(CORPUS)

check-speed: all
	@tools/require bench
	bench/count $(BUILD)

check-piglit: all
	@tools/require test
	bench/make-corpus $(CORPUS) --set piglit
	python3 tests/python/run_piglit.py $(CORPUS)

check-corpus: corpus check-piglit
	python3 tests/python/run_differential.py $(CORPUS) --observe
	python3 tests/python/run_mutation.py $(CORPUS)

# Eight threads compile through the API under ThreadSanitizer, and so does -j.
THREAD_INPUTS ?= bench/triton $(wildcard $(CORPUS)/gfx*)
check-threads:
	@tools/require build
	@cmake -S . -B $(BUILD)-thread -DWAVEC_SANITIZE=thread $(CMAKE_FLAGS) >/dev/null
	@cmake --build $(BUILD)-thread -j $(JOBS) --target compile-threads >/dev/null
	find $(THREAD_INPUTS) -name '*.bc' | sort | xargs setarch -R $(BUILD)-thread/tests/compile-threads

check-package: package
	tests/consumers/Inputs/check-packages $(BUILD)

hardware-test: all
	@python3 tests/python/run_hardware.py $(CORPUS)

soak: test-programs
	$(BUILD)/tests/random-kernels --each 10000 --shrink 3
	$(BUILD)/tests/random-kernels --mcpu cypress,cayman --count 20000 --shrink 3
	$(BUILD)/tests/arithmetic -mcpu=gfx942 --full

fuzz: all
	@tools/require test
	tests/fuzz/run $(BUILD) $(FUZZ_SECONDS)

clean:
	rm -rf $(BUILD) $(BUILD)-thread

MAKEFLAGS += --no-print-directory
