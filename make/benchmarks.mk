.PHONY: chaos resources latency timings

chaos resources latency timings: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.$@ $(ARGS)
