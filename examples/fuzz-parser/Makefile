# Builds the example against the installed library.
SOURCES = harness.c parser.c
FLAGS = -g -O1 $(shell pkg-config --cflags --libs uetdrill) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir uetdrill)

all: libfuzzer afl mutator.so

libfuzzer: $(SOURCES) parser.h
	clang -fsanitize=fuzzer,address -o $@ $(SOURCES) $(FLAGS)

afl: $(SOURCES) parser.h
	afl-clang-fast -fsanitize=fuzzer,address -o $@ $(SOURCES) $(FLAGS)

# AFL++ loads the mutator into afl-fuzz itself, so this one is not instrumented.
mutator.so: $(SOURCES) parser.h
	$(CC) -shared -fPIC -o $@ $(SOURCES) $(FLAGS)

clean:
	rm -f libfuzzer afl mutator.so

.PHONY: all clean
