# The front door. `make help` lists the targets.

PG_CONFIG ?= pg_config
PREFIX ?= /usr/local
BUILD ?= build
JOBS ?= $(shell nproc)
# The end-to-end tests mostly wait. Each of these workers has servers of its own.
TEST_JOBS ?= 4
# ON makes warnings errors.
WERROR ?=
CMAKE_ARGS ?=
PYTEST_ARGS ?=
BENCH_ARGS ?=

override BUILD := $(abspath $(BUILD))

# Downloads are the same for every BUILD folder, so they all share these.
VENV := $(CURDIR)/build/venv
JARS := $(CURDIR)/build/jars
PYTHON := $(VENV)/bin/python

export BUILD PG_CONFIG
export PYTHONPATH := $(CURDIR)/tests

# Looked up late: it may not exist until the packages are installed.
PG_CONFIG_PATH = $(abspath $(shell command -v $(PG_CONFIG)))

CONFIGURE = cmake -S . -B $(BUILD)/shipper -G Ninja --log-level=WARNING \
	-DPG_CONFIG=$(PG_CONFIG_PATH) -DCMAKE_INSTALL_PREFIX=$(PREFIX) \
	$(if $(WERROR),-DPGSLUICE_WERROR=$(WERROR)) $(CMAKE_ARGS)
COMPILE = cmake --build $(BUILD)/shipper --parallel $(JOBS)

# Makes clang read this GCC's standard library, which it may not find by itself.
GCC_LIBRARY_FLAGS = -nostdinc++ \
	$(shell $(CXX) -xc++ -E -v /dev/null 2>&1 | sed -n 's,^ \(/[^ ]*/c++[^ ]*\)$$,-isystem\1,p')

PGXS_ARGS = -s -f $(CURDIR)/pg_plugin/Makefile PG_CONFIG=$(PG_CONFIG_PATH) WERROR=$(or $(WERROR),OFF)

# The steps below depend on their order. Each compiler run is parallel in itself.
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

.PHONY: all shipper plugin install stage demo test test-unit test-regress test-e2e bare-producer bench \
	lint lint-format lint-python lint-shell lint-plugin lint-shipper format \
	venv kafka-jars debezium-jars promtool clean help

all: shipper plugin ## build the shipper and the extension

shipper:
	$(CONFIGURE)
	$(COMPILE) --target pgsluice pgsluice_help

plugin:
	@scripts/prepare-plugin-build.sh $(BUILD)/plugin
	$(MAKE) -C $(BUILD)/plugin -j$(JOBS) $(PGXS_ARGS)

install: all ## install the shipper under PREFIX and the extension where PG_CONFIG says
	DESTDIR=$(DESTDIR) cmake --install $(BUILD)/shipper
	$(MAKE) -C $(BUILD)/plugin $(PGXS_ARGS) install DESTDIR=$(abspath $(DESTDIR))

# Throwaway servers take the extension from here, so it need not be installed.
stage: plugin
	@rm -rf $(BUILD)/stage
	@$(MAKE) -C $(BUILD)/plugin $(PGXS_ARGS) install DESTDIR=$(BUILD)/stage

demo: packages-servers venv kafka-jars shipper stage ## ship rows between throwaway servers
	@$(PYTHON) -m demo

test: packages-peers test-unit test-regress test-e2e ## run all tests but the slow ones

test-unit:
	$(CONFIGURE) -DBUILD_TESTING=ON
	$(COMPILE) --target pgsluice_unit_tests
	$(BUILD)/shipper/pgsluice_unit_tests

test-e2e: promtool venv kafka-jars debezium-jars shipper bare-producer stage
	$(PYTHON) -m pytest -m 'not slow' --numprocesses=$(TEST_JOBS) --dist=loadfile $(PYTEST_ARGS)

bare-producer:
	$(CONFIGURE) -DBUILD_TESTING=ON
	$(COMPILE) --target bare_producer

bench: packages-peers venv kafka-jars debezium-jars shipper bare-producer stage ## compare with Debezium; see BENCH_ARGS=--help
	@$(PYTHON) -u -m bench $(BENCH_ARGS)

lint: packages-lint lint-format lint-python lint-shell lint-plugin lint-shipper ## check style and warnings

C_SOURCES = $(shell find packaging pg_plugin shipper tests -name '*.[ch]' -o -name '*.cc' -o -name '*.[ch]pp')

lint-format:
	@echo clang-format-22 --dry-run
	@clang-format-22 --dry-run --Werror $(C_SOURCES)

lint-python: venv
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy --cache-dir=$(BUILD)/mypy

lint-shell:
	shellcheck .ci/run $(shell find packaging scripts tests -name '*.sh')

lint-plugin:
	@scripts/prepare-plugin-build.sh $(BUILD)/lint/plugin
	$(MAKE) -C $(BUILD)/lint/plugin -j$(JOBS) $(PGXS_ARGS) WERROR=ON
	printf '%s\n' pg_plugin/*.c | xargs -P $(JOBS) -I{} clang-tidy-22 --quiet {} -- -std=gnu23 -D_GNU_SOURCE \
		-isystem $(BUILD)/lint/plugin -isystem $(shell $(PG_CONFIG) --includedir-server)

lint-shipper:
	$(CONFIGURE) -DBUILD_TESTING=ON -DPGSLUICE_WERROR=ON
	$(COMPILE)
	@echo clang-tidy
	@sed -nE 's/^ *"file": "(.*\.c(pp|xx))",?$$/\1/p' $(BUILD)/shipper/compile_commands.json | \
		xargs -d '\n' -P $(JOBS) -n 1 clang-tidy-22 --quiet --config-file=.clang-tidy -p $(BUILD)/shipper \
		$(addprefix --extra-arg=,$(GCC_LIBRARY_FLAGS))

format: venv ## rewrite the sources in the project's style
	@clang-format-22 -i $(C_SOURCES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format

packages-%:
	@scripts/install-packages.sh $*

venv:
	@scripts/install-python-tools.sh $(VENV)

kafka-jars debezium-jars: %-jars:
	@scripts/fetch-jars.sh $* $(JARS)

promtool:
	@scripts/fetch-promtool.sh $(CURDIR)/build/tools

clean: ## remove what was built, and keep what was downloaded
	rm -rf $(addprefix $(BUILD)/,shipper plugin stage lint mypy regress versions sanitizers deb rpm fuzz current)

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1\t\2/p' $(MAKEFILE_LIST) | expand -t 26
	@echo 'Variables: PG_CONFIG, PREFIX, DESTDIR, BUILD, JOBS, TEST_JOBS, WERROR, CMAKE_ARGS, PYTEST_ARGS, BENCH_ARGS'

-include packaging/packaging.mk
-include tests/plugin.mk
-include tests/delivery.mk
-include tests/connections.mk
-include tests/fuzz.mk
-include tests/debezium.mk
