# The packages. The top Makefile includes this file.

.PHONY: deb rpm test-packages

deb: packages-deb ## build the three Debian packages into dist/
	packaging/build.sh deb

rpm: packages-rpm ## build the three RPMs into dist/
	packaging/build.sh rpm

test-packages: packages-roots venv kafka-jars stage ## build the last commit's packages and try them; needs root
	$(PYTHON) -m pytest tests/e2e/packages -m slow $(PYTEST_ARGS)
