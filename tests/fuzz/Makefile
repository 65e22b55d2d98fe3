# Builds the fuzzer from the few files that it needs, in the current folder. `make fuzz` runs it.

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

SOURCES = $(wildcard $(addprefix $(top)/,tests/fuzz/*.cpp $(addprefix shipper/, \
	base/bytes.cpp base/file.cpp base/json_documents.cpp base/log.cpp checkpoint/entries.cpp \
	migrate/connector_file.cpp migrate/debezium_offset.cpp model/*.cpp \
	$(addprefix encode/connect/,avro.cpp java.cpp json.cpp schema.cpp) \
	$(addprefix encode/debezium/,collections.cpp conversion.cpp decimals.cpp defaults.cpp \
		geometry.cpp intervals.cpp scalars.cpp times.cpp) \
	encode/array_reader.cpp base/json_text.cpp encode/readable_json.cpp \
	source/pgoutput/message_reader.cpp source/pgoutput/relation.cpp source/plugin/batch_reader.cpp \
	source/postgres/patterns.cpp source/snapshot/copied_chunk.cpp \
	transform/patterns.cpp transform/topic_routes.cpp)))
OBJECTS = $(SOURCES:$(top)/%.cpp=%.o)
PACKAGES = fmt libcrypto libmurmurhash libpq libprotobuf-c re2 simdjson spdlog
SANITIZE = -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all \
	-fsanitize-address-globals-dead-stripping

# The linker drops the functions that talk to servers, and with them the need for more files.
fuzzer: $(OBJECTS) pgsluice.pb-c.o
	clang++-22 $(SANITIZE) -Wl,--gc-sections,-z,start-stop-gc -o $@ $^ $(shell pkg-config --libs $(PACKAGES)) \
		-L$(shell $(PG_CONFIG) --pkglibdir) -L$(shell $(PG_CONFIG) --libdir) -lpgcommon -liberty

# clang gives one of fmt's functions another name than gcc did in the library.
$(OBJECTS): %.o: $(top)/%.cpp pgsluice.pb-c.c
	@mkdir -p $(@D)
	clang++-22 -std=c++23 $(GCC_LIBRARY_FLAGS) -gline-tables-only -ffunction-sections -fdata-sections -MMD -MP $(SANITIZE) \
		-D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY -I. -I$(top)/shipper \
		$(shell pkg-config --cflags $(PACKAGES)) -c -o $@ $<

pgsluice.pb-c.c: $(top)/proto/pgsluice.proto
	protoc-c --proto_path=$(<D) --c_out=. $<

-include $(OBJECTS:.o=.d)
