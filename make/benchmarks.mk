.PHONY: chaos resources latency timings

chaos resources latency timings: install
	@$(BIN)/python -m benchmarks.$@ $(ARGS)
