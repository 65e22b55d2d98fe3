# Builds the output plugin with PGXS, here or in any other directory:
#
#   make -C DIR -f /path/to/pg_plugin/Makefile PG_CONFIG=...
#
# `decoderbufs` and `install-decoderbufs` give the same plugin under the name that Debezium loads.

here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

PG_CONFIG ?= pg_config
PROTOC_C ?= protoc-c
# WERROR=OFF lets a newer compiler's warnings pass.
WERROR ?= ON

PLUGIN_OBJS = batch.o batch_protocol.o catalog_scan.o debug_text.o flush_points.o guard.o hash.o hints.o \
	jsonb_text.o options.o output.o partition_key.o pattern.o plugin.o row_datum.o row_protocol.o \
	stored_options.o table.o table_cache.o table_description.o table_key.o utf8.o value.o \
	pgsluice.pb-c.o

MODULE_big = pgsluice
PGFILEDESC = "pgsluice - logical decoding to Protocol Buffers"
OBJS = $(PLUGIN_OBJS) sql_hints.o sql_options.o
MODULEDIR = extension
DATA = ../sql/pgsluice.control ../sql/pgsluice--1.0.sql
EXTRA_CLEAN = pgsluice.pb-c.c pgsluice.pb-c.h decoderbufs$(DLSUFFIX) $(OBJS:.o=.d)

# The server loads libraries into one namespace, and may hold this code under both its names.
PG_CPPFLAGS = -D'PGDLLEXPORT=__attribute__((visibility("default")))'
PG_CFLAGS = -std=gnu23 -fvisibility=hidden -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wno-sign-compare -MMD -MP $(if $(filter-out OFF 0,$(WERROR)),-Werror) $(SANITIZE)
SHLIB_LINK = -lprotobuf-c

# The JIT has nothing to inline from an output plugin.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Only sources come from the source directory: objects there may be for another server version.
override srcdir := $(here)
override VPATH :=
vpath %.c $(here)

%.pb-c.c %.pb-c.h: $(here)/../proto/%.proto
	$(PROTOC_C) --proto_path=$(<D) --c_out=. $<

$(OBJS): ./pgsluice.pb-c.h
pgsluice.pb-c.o: ./pgsluice.pb-c.c
-include $(OBJS:.o=.d)

.PHONY: decoderbufs install-decoderbufs uninstall-decoderbufs
decoderbufs: decoderbufs$(DLSUFFIX)

decoderbufs$(DLSUFFIX): $(PLUGIN_OBJS)
	$(CC) $(CFLAGS) -shared -o $@ $^ $(LDFLAGS) $(LDFLAGS_SL) $(SHLIB_LINK)

install-decoderbufs: decoderbufs$(DLSUFFIX)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_SHLIB) $< '$(DESTDIR)$(pkglibdir)/'

uninstall-decoderbufs:
	rm -f '$(DESTDIR)$(pkglibdir)/decoderbufs$(DLSUFFIX)'
