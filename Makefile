# A thin front for CMake. Plain `make` only builds.
BUILD ?= build
JOBS ?= $(shell nproc 2>/dev/null || echo 1)
CMAKE_FLAGS ?=
FUZZ_FLAGS ?= -max_total_time=60
OLD_GLIBC_PREFIX = $(LOCKSTEP_BUILD)/old-glibc/conda
OLD_GLIBC ?= $(OLD_GLIBC_PREFIX)/x86_64-conda-linux-gnu/sysroot
LIBOMPS ?= 11 12 13 16 19 20 23
MAKEFLAGS += --no-print-directory
export LOCKSTEP_BUILD := $(abspath $(BUILD))

.PHONY: all setup demo test test-aarch64 test-old-glibc test-libomps soak fuzz lint format bench install package test-installs clean

all:
	@scripts/setup --check tools
	@test -f $(BUILD)/Makefile -a -z "$(CMAKE_FLAGS)" || cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS)
	@$(MAKE) -s -C $(BUILD) -j$(JOBS)

setup:
	@scripts/setup build

demo: setup
	@$(MAKE) all
	@$(MAKE) -s -C $(BUILD) galaxy
	$(BUILD)/bin/lockstep run --force -o $(BUILD)/demo.lockstep $(BUILD)/examples/galaxy
	@echo
	$(BUILD)/bin/lockstep report --view source $(BUILD)/demo.lockstep
	@echo
	$(BUILD)/bin/lockstep html -o "$(LOCKSTEP_BUILD)/demo.html" $(BUILD)/demo.lockstep

test:
	@scripts/setup build test
	@cmake -S . -B $(BUILD) -G "Unix Makefiles" $(CMAKE_FLAGS) >/dev/null
	@$(MAKE) -s -C $(BUILD) -j$(JOBS) all unit-tests
	@cd $(BUILD) && ctest --output-on-failure
	@$$(scripts/setup --pytest) $(PYTEST_FLAGS) tests/end_to_end

test-aarch64:
	@scripts/setup build test aarch64
	@scripts/aarch64-root $(BUILD)/aarch64/root
	@$(MAKE) all
	@cmake -S . -B $(BUILD)/aarch64 -DCMAKE_TOOLCHAIN_FILE=cmake/Aarch64.cmake \
		-DCMAKE_SYSROOT=$(LOCKSTEP_BUILD)/aarch64/root $(CMAKE_FLAGS) >/dev/null
	@$(MAKE) -s -C $(BUILD)/aarch64 -j$(JOBS) all unit-tests
	@cd $(BUILD)/aarch64 && ctest --output-on-failure -j$(JOBS)
	@LOCKSTEP_TEST_AARCH64=$(LOCKSTEP_BUILD)/aarch64 $$(scripts/setup --pytest) $(PYTEST_FLAGS) tests/end_to_end/test_aarch64.py

test-old-glibc:
	@scripts/setup build test
	@$(MAKE) all
	@test -d $(OLD_GLIBC) || micromamba create -y -q -p $(OLD_GLIBC_PREFIX) --override-channels -c conda-forge \
		sysroot_linux-64=2.28 libgcc libstdcxx libgomp
	@cmake -S . -B $(BUILD)/old-glibc -DLOCKSTEP_RUNTIME_ONLY=ON -DCMAKE_SYSROOT=$(OLD_GLIBC) \
		-DCMAKE_C_FLAGS=-B$(OLD_GLIBC)/usr/lib64 $(CMAKE_FLAGS) >/dev/null
	@$(MAKE) -s -C $(BUILD)/old-glibc -j$(JOBS)
	@LOCKSTEP_TEST_OLD_GLIBC=$(OLD_GLIBC) $$(scripts/setup --pytest) $(PYTEST_FLAGS) tests/end_to_end/test_old_glibc.py

test-libomps:
	@scripts/setup build test
	@$(MAKE) all
	@scripts/try-libomps $(LIBOMPS)

soak:
	@scripts/setup build test
	@$(MAKE) all
	@JOBS=$(JOBS) scripts/soak $(PYTEST_FLAGS)

fuzz:
	@scripts/setup build test
	@$(MAKE) all
	@scripts/fuzz $(FUZZ_FLAGS)

lint:
	@scripts/setup build test lint
	@scripts/lint

format:
	@scripts/setup lint
	@scripts/lint --fix

bench:
	@scripts/setup build bench
	@$(MAKE) all
	@PATH="/usr/bin:$$PATH" python3 bench/bench.py $(BENCH_FLAGS)

# zsh and dash leave the ~ of PREFIX=~/.local as it is.
install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(if $(filter ~/%,$(PREFIX)),~/"$(PREFIX:~/%=%)","$(PREFIX)"))

package:
	@scripts/setup build package
	@$(MAKE) all
	@cd $(BUILD) && cpack

test-installs: package
	@scripts/setup installs
	@scripts/try-installs $(WAYS)

clean:
	rm -rf $(BUILD)
