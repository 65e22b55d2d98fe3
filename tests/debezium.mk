# The slow comparisons with Debezium. The top Makefile includes this file.

.PHONY: test-debezium

$(PG_DOWNLOADS)/extensions/bin/pg_config:
	micromamba create --quiet --yes --prefix $(PG_DOWNLOADS)/extensions --override-channels \
		--channel conda-forge postgresql postgis pgvector

test-debezium: packages-servers venv kafka-jars debezium-jars shipper stage $(PG_DOWNLOADS)/extensions/bin/pg_config ## compare with Debezium in every mode, and with PostGIS and pgvector; needs micromamba
	$(PYTHON) -m pytest tests/e2e/debezium -m slow $(PYTEST_ARGS)
