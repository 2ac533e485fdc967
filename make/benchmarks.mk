.PHONY: chaos resources latency

chaos resources latency: install
	@$(BIN)/python -m benchmarks.$@ $(ARGS)
