# Sources of src/dut/link.
libcore_a_SOURCES += src/dut/link/command.c
libcore_a_SOURCES += src/dut/link/device.h
libcore_a_SOURCES += src/dut/link/model.c
