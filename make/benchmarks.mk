.PHONY: chaos resources latency timings stories encoder console-benchmark

chaos: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.chaos $(ARGS)
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.chaos.leaders

resources latency timings stories encoder: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.$@ $(ARGS)

console-benchmark: install
	@OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.console $(ARGS)
