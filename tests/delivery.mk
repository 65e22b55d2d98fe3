# The long proofs of delivery. The top Makefile includes this file, after plugin.mk.

CHAOS_ARGS ?=

.PHONY: chaos test-delivery

chaos: packages-servers venv kafka-jars shipper stage ## audit delivery under 200 faults per mode; see CHAOS_ARGS=--help
	@$(PYTHON) -m chaos $(CHAOS_ARGS)

test-delivery: packages-servers venv kafka-jars shipper stage $(addprefix stage-version-,16 17 18) ## run the slow tests of delivery; needs micromamba
	$(PYTHON) -m pytest tests/e2e/delivery -m slow $(PYTEST_ARGS)
