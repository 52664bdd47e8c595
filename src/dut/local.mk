# Sources of src/dut.
libcore_a_SOURCES += src/dut/agent.h
libcore_a_SOURCES += src/dut/dut.h
libcore_a_SOURCES += src/dut/profile.h
libcore_a_SOURCES += src/dut/standin.h
libcore_a_SOURCES += src/dut/keys.c
libcore_a_SOURCES += src/dut/keys.h
libcore_a_SOURCES += src/dut/keys_bench.c
libcore_a_SOURCES += src/dut/keys_device.c
libcore_a_SOURCES += src/dut/profile.c
libcore_a_SOURCES += src/dut/profile_file.c
libcore_a_SOURCES += src/dut/profile_private.h
libcore_a_SOURCES += src/dut/sections.def
libcore_a_SOURCES += src/dut/declare.c
libcore_a_SOURCES += src/dut/declare.h
libcore_a_SOURCES += src/dut/standin.c
libcore_a_SOURCES += src/dut/keys_cms.c
libcore_a_SOURCES += src/dut/keys_switch.c
