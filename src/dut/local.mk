# Sources of src/dut.
libcore_a_SOURCES += src/dut/agent.h
libcore_a_SOURCES += src/dut/dut.h
libcore_a_SOURCES += src/dut/profile.h
libcore_a_SOURCES += src/dut/standin.h
