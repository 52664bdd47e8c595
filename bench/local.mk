# Benchmarks. They measure this build, so configure it with optimisation, as is the default.
BENCH_TOOLS = bench/baseline bench/echo bench/floor bench/forward bench/measure
EXTRA_PROGRAMS += $(BENCH_TOOLS)
EXTRA_DIST += bench/speed.sh bench/replay.sh bench/explore.sh bench/inline.sh bench/live.sh
bench_baseline_LDADD = -lpcap
bench_echo_LDADD =
bench_floor_LDADD = -lisal
bench_measure_LDADD =

.PHONY: bench
bench: uetdrill$(EXEEXT) $(BENCH_TOOLS)
	@sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo
	@echo "$$($(CC) --version | head -n 1), $(CFLAGS)"
	@$(srcdir)/bench/speed.sh
	@$(srcdir)/bench/replay.sh
	@$(srcdir)/bench/live.sh
	@$(srcdir)/bench/inline.sh
