/* The mutator of the packet harnesses. Without this file they get the engine's own. */
#include "harness.h"

UETD_FUZZ_MUTATOR(&harness_format)
