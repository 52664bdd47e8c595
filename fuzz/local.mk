# The harnesses: fuzz/NAME.c, for libFuzzer and AFL++ alike. scripts/fuzz configures the
# instrumented builds in which `make fuzzers` links them.

FUZZERS =
EXTRA_PROGRAMS += $(FUZZERS) fuzz/seeds
EXTRA_DIST += fuzz/corpus fuzz/harness.h fuzz/scene.h fuzz/seeds.h

# libFuzzer uses a mutator that is linked in. fuzz/model-plain lacks it, to measure it by.
PACKET_HARNESS = fuzz/format.c fuzz/mutator.c

FUZZERS += fuzz/decode
fuzz_decode_SOURCES = fuzz/decode.c $(PACKET_HARNESS)
fuzz_decode_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/model
fuzz_model_SOURCES = fuzz/model.c fuzz/scene.c $(PACKET_HARNESS)
fuzz_model_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/model-plain
fuzz_model_plain_SOURCES = fuzz/model.c fuzz/scene.c fuzz/format.c
fuzz_model_plain_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/oracle
fuzz_oracle_SOURCES = fuzz/oracle.c fuzz/scene.c $(PACKET_HARNESS)
fuzz_oracle_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/link
fuzz_link_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/capture
fuzz_capture_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/script
fuzz_script_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/profile
fuzz_profile_LDFLAGS = -fsanitize=fuzzer

FUZZERS += fuzz/agent
fuzz_agent_LDFLAGS = -fsanitize=fuzzer

fuzz_seeds_SOURCES = fuzz/seeds.c fuzz/seeds_link.c fuzz/seeds_packets.c fuzz/seeds_words.c \
	fuzz/format.c fuzz/scene.c

# For AFL++, from a build without instrumentation.
CLEANFILES += fuzz/mutator.so
fuzz/mutator.so: fuzz/format.c fuzz/mutator.c libcore.a
	$(AM_V_CCLD)$(COMPILE) -fPIC -shared -o $@ $(srcdir)/fuzz/format.c $(srcdir)/fuzz/mutator.c \
		$(LDADD)

.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS) fuzz/seeds
fuzz:
	$(srcdir)/scripts/fuzz $(FUZZ_FLAGS)
