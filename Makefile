PYTHON ?= python3
VENV := .venv
FULL := .venv-all
OLDEST := .venv-oldest
BUILT_FROM := pyproject.toml setup.py capvet/language/kernels/compiled.c
# The jobs, and the tests that lean most on each library.
ON_OLDEST := tests/unit/jobs tests/unit/ncam/test_ncam_libraries.py \
	tests/unit/sources/test_sources_corpus.py tests/unit/project/test_stored_folders.py \
	tests/integration/jobs/test_engines.py::test_score_on_dask_with_a_worker_killed \
	tests/integration/jobs/test_engines.py::test_score_on_prism

.PHONY: demo test test-integration test-oldest lint

demo: $(VENV)/ready
	@$(VENV)/bin/capvet score examples/captions.csv --out out/demo --overwrite
	@echo
	@$(VENV)/bin/capvet fix out/demo --out out/demo-fixed --overwrite

test: $(VENV)/ready
	$(VENV)/bin/pytest -n auto tests/unit

# Real corpora, servers, models and a browser. A test that lacks its part skips, and says why.
test-integration: $(FULL)/ready
	$(FULL)/bin/pytest -n 2 --dist loadgroup --durations=15 tests/integration

# Each dependency at the lowest version that pyproject.toml allows. The models extra is left out,
# since it needs a newer Beam. The last line checks that it can be installed beside transformers.
test-oldest: $(OLDEST)/ready
	$(OLDEST)/bin/pytest -n 2 --dist loadgroup $(ON_OLDEST)
	echo 'transformers>=5' | $(FULL)/bin/uv pip compile --quiet --extra all pyproject.toml - >/dev/null

lint: $(FULL)/ready
	$(FULL)/bin/ruff check .
	$(FULL)/bin/ruff format --check .
	$(FULL)/bin/mypy

# pip reads dependency groups from 25.1 on.
$(VENV)/ready: $(BUILT_FROM)
	@echo "Setting up $(VENV), which takes a minute or two."
	@$(PYTHON) -m venv $(VENV)
	@$(VENV)/bin/python -m pip install --quiet 'pip>=25.1'
	@PYTHONWARNINGS=ignore $(VENV)/bin/python -m pip install --quiet --editable . --group test
	@touch $@

$(FULL)/ready: $(BUILT_FROM)
	$(PYTHON) -m venv $(FULL)
	$(FULL)/bin/python -m pip install --quiet uv
	$(FULL)/bin/uv pip install --quiet --compile-bytecode --python $(FULL) --reinstall-package capvet \
		--editable '.[all]' --group integration --group lint
	@touch $@

$(OLDEST)/ready: $(FULL)/ready
	$(FULL)/bin/uv venv --quiet --clear --python $(FULL) $(OLDEST)
	$(FULL)/bin/uv pip install --quiet --compile-bytecode --python $(OLDEST) \
		--resolution lowest-direct --editable '.[dask]'
	$(FULL)/bin/uv pip install --quiet --python $(OLDEST) --group test
	@touch $@
