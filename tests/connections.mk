# Tests with today's librdkafka and Valkey. The top Makefile includes this file.

CURRENT := $(CURDIR)/build/current-servers

.PHONY: test-current

$(CURRENT)/bin/valkey-server:
	micromamba create --quiet --yes --prefix $(CURRENT) --override-channels \
		--channel conda-forge librdkafka valkey-server

# Only librdkafka's description is offered to the build, so the other libraries stay the system's.
# It needs a newer OpenSSL than the linker sees, and finds that beside itself when it runs.
test-current: export PKG_CONFIG_PATH = $(BUILD)/current/pkgconfig
test-current: export REDIS_SERVER = $(CURRENT)/bin/valkey-server
test-current: packages-servers venv kafka-jars $(CURRENT)/bin/valkey-server ## test with today's librdkafka and Valkey; needs micromamba
	mkdir -p $(PKG_CONFIG_PATH)
	sed -e '/^Requires/d' -e '/^Cflags/d' $(CURRENT)/lib/pkgconfig/rdkafka.pc >$(PKG_CONFIG_PATH)/rdkafka.pc
	mkdir -p $(BUILD)/current/include
	ln -sfn $(CURRENT)/include/librdkafka $(BUILD)/current/include/librdkafka
	echo 'Cflags: -I$(BUILD)/current/include' >>$(PKG_CONFIG_PATH)/rdkafka.pc
	$(MAKE) shipper stage BUILD=$(BUILD)/current \
		CMAKE_ARGS=-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined
	ldd $(BUILD)/current/shipper/pgsluice | grep -F $(CURRENT)/lib/librdkafka
	BUILD=$(BUILD)/current $(PYTHON) -m pytest -m 'not slow' tests/e2e/connections \
		tests/e2e/delivery/test_read_back.py tests/e2e/delivery/test_undeliverable.py $(PYTEST_ARGS)
