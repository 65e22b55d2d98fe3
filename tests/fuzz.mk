# libFuzzer on the shipper's parsers. The top Makefile includes this file.

FUZZ_TARGETS ?= batch pgoutput copy values debezium patterns checkpoint identity connector offsets
FUZZ_SECONDS ?= 10

.PHONY: fuzz

fuzz: packages-fuzz ## fuzz each parser for FUZZ_SECONDS; what fails is kept in build/fuzz
	@mkdir -p $(addprefix $(BUILD)/fuzz/corpus/,$(FUZZ_TARGETS))
	$(MAKE) -s -j$(JOBS) -C $(BUILD)/fuzz -f $(CURDIR)/tests/fuzz/Makefile \
		GCC_LIBRARY_FLAGS='$(GCC_LIBRARY_FLAGS)'
	@cd $(BUILD)/fuzz && for target in $(FUZZ_TARGETS); do \
		FUZZ_TARGET=$$target ./fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=2048 \
			-artifact_prefix=$$target- corpus/$$target 2>$$target.log \
			|| { tail -n 50 $$target.log; exit 1; }; \
		echo "$$target: $$(tail -n 1 $$target.log)"; \
	done
