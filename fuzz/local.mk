# libFuzzer harnesses: fuzz/NAME.c, with seeds in fuzz/corpus/NAME. scripts/fuzz configures the
# instrumented build in which `make fuzzers` links them.

FUZZERS =
EXTRA_PROGRAMS += $(FUZZERS)
EXTRA_DIST += fuzz/corpus

FUZZERS += fuzz/decode
fuzz_decode_LDFLAGS = -fsanitize=fuzzer

.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS)
fuzz:
	$(srcdir)/scripts/fuzz $(FUZZ_FLAGS)
