PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export CBLEARN_PYTHON ?= .venv-cblearn/bin/python

PRESETS = lore mlds spose study
EXPERIMENTS = $(filter-out $(PRESETS),$(sort $(basename $(notdir $(wildcard conf/experiment/*.yaml)))))
LORE_EXPERIMENTS = $(filter lore_%,$(EXPERIMENTS))
BENCHMARKS = accuracy analyze ask bootstrap choice dimension features geometries gpu people rival scale serve small sparse truth values

.PHONY: help setup run test lint bench reproduce tables $(EXPERIMENTS) $(BENCHMARKS:%=bench-%)

help: ## list the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 12
	@echo 'Other benchmarks: $(BENCHMARKS:%=bench-%)'
	@echo 'One experiment: $(EXPERIMENTS)'

setup: $(VENV)/installed ## install qoe and its test tools in .venv

run: setup ## fit the default data set; ARGS='dim=4 space=quatR' changes keys
	$(BIN)/qoe run $(ARGS)

test: setup ## run the tests; those on real data need QOE_DATA
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: setup ## ruff on all code, and mypy on the source
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: bench-analyze bench-small bench-rival ## time qoe analyze on four studies, and qoe run beside cblearn 0.4.0

bench-small bench-rival: $(CBLEARN_PYTHON)

$(BENCHMARKS:%=bench-%): bench-%: setup
	$(BIN)/python -m benchmarks.$* $(if $(TINY),--tiny)

reproduce: $(EXPERIMENTS) ## refit every experiment of the two papers, then redraw
	$(BIN)/python -m paper.draw

tables: setup ## redraw the papers' tables and figures from the stored rows
	$(BIN)/python -m paper.draw

$(EXPERIMENTS): setup
	$(BIN)/python -m paper.refit $@ $(if $(TINY),--tiny)

$(LORE_EXPERIMENTS): $(CBLEARN_PYTHON)
lore_semantic: $(VENV)/installed-semantic

$(VENV)/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e '.[test,lint]'
	touch $@

$(VENV)/installed-semantic: $(VENV)/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[semantic]'
	touch $@

# cblearn holds NumPy below 2, so it cannot share qoe's environment. LORE, FORTE and OENN need torch.
.venv-cblearn/bin/python:
	$(PYTHON) -m venv .venv-cblearn
	.venv-cblearn/bin/pip install -q cblearn==0.4.0 'numpy<2' torch==2.13.0 || (rm -r .venv-cblearn; false)
