.PHONY: chaos resources latency timings stories

chaos: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.chaos $(ARGS)
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.chaos.leaders

resources latency timings stories: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.$@ $(ARGS)
