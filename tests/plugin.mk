# The plugin's own targets. The top Makefile includes this file.

PG_VERSIONS ?= 14 15 16 17 18
PG_DOWNLOADS := $(CURDIR)/build/postgres
REGRESS_TESTS = $(basename $(notdir $(sort $(wildcard tests/regress/sql/*.sql))))
PLUGIN_TESTS = $(PYTHON) -m pytest tests/e2e/plugin

.PHONY: plugin-decoderbufs install-decoderbufs test-plugin test-versions test-sanitizers

plugin-decoderbufs: plugin
	@$(MAKE) -s -C $(BUILD)/plugin $(PGXS_ARGS) decoderbufs

install-decoderbufs: plugin-decoderbufs ## install the plugin as decoderbufs, in place of the original
	$(MAKE) -C $(BUILD)/plugin $(PGXS_ARGS) install-decoderbufs DESTDIR=$(abspath $(DESTDIR))

test-e2e: plugin-decoderbufs

test-regress: stage venv
	$(PYTHON) -m rig.with_postgres $(dir $(shell $(PG_CONFIG) --pgxs))../test/regress/pg_regress \
		--bindir=$(shell $(PG_CONFIG) --bindir) --inputdir=$(CURDIR)/tests/regress \
		--outputdir=$(BUILD)/regress --load-extension=pgsluice $(REGRESS_TESTS) \
		|| { cat $(BUILD)/regress/regression.diffs; exit 1; }

# All of the plugin's tests that need only PostgreSQL.
test-plugin: test-regress
	$(PLUGIN_TESTS) --ignore=tests/e2e/plugin/test_debezium.py -m 'not slow' $(PYTEST_ARGS)

test-versions: $(addprefix test-version-,$(PG_VERSIONS)) ## test the plugin on PostgreSQL 14 to 18; needs micromamba

.PRECIOUS: $(PG_DOWNLOADS)/%/bin/pg_config $(PG_DOWNLOADS)/%/include/xlocale.h
$(PG_DOWNLOADS)/%/bin/pg_config:
	micromamba create --quiet --yes --prefix $(PG_DOWNLOADS)/$* --override-channels \
		--channel conda-forge postgresql=$*

# conda-forge builds against a glibc that still had this header, and PostgreSQL 18's headers use it.
$(PG_DOWNLOADS)/%/include/xlocale.h: | $(PG_DOWNLOADS)/%/bin/pg_config
	echo '#include <locale.h>' >$@

# conda-forge's PGXS names a compiler that is not installed.
VERSION_ARGS = BUILD=$(BUILD)/versions/$* PG_CONFIG=$< WERROR=ON CC=$(CC)

stage-version-%: $(PG_DOWNLOADS)/%/bin/pg_config $(PG_DOWNLOADS)/%/include/xlocale.h
	$(MAKE) stage $(VERSION_ARGS)

test-version-%: $(PG_DOWNLOADS)/%/bin/pg_config $(PG_DOWNLOADS)/%/include/xlocale.h
	$(MAKE) test-plugin $(VERSION_ARGS)

# The server is not instrumented, so it is made to load the runtime, and it frees little at exit.
# The runtime looks up swift_demangle as it starts. In Debian's postgres that happens inside a call
# of bindtextdomain, where the message for a failed look-up deadlocks; hence the stand-in, in a
# folder that the server's user can read.
test-sanitizers: export ASAN_OPTIONS = detect_leaks=0:abort_on_error=1
test-sanitizers: export UBSAN_OPTIONS = print_stacktrace=1:abort_on_error=1
test-sanitizers: venv ## test the plugin under AddressSanitizer and UBSan
	$(MAKE) stage BUILD=$(BUILD)/sanitizers \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'
	folder=$$(mktemp -d) && trap 'rm -r $$folder' EXIT && \
	echo 'char *swift_demangle(void) { return 0; }' | $(CC) -shared -xc -o $$folder/demangle.so - && \
	chmod -R a+rX $$folder && \
	SERVER_PRELOAD=$$($(CC) -print-file-name=libasan.so):$$folder/demangle.so \
	BUILD=$(BUILD)/sanitizers \
		$(PLUGIN_TESTS) -k 'not (debezium or memory or slow) or random_mix' $(PYTEST_ARGS)
