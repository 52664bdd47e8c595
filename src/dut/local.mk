# Sources of src/dut.
libcore_a_SOURCES += src/dut/attach_cosim.c
libcore_a_SOURCES += src/dut/attach_model.c
libcore_a_SOURCES += src/dut/attach_raw.c
libcore_a_SOURCES += src/dut/attach_switch.c
libcore_a_SOURCES += src/dut/attach_udp.c
libcore_a_SOURCES += src/dut/attachment.h
libcore_a_SOURCES += src/dut/cosim.c
libcore_a_SOURCES += src/dut/cosim.h
libcore_a_SOURCES += src/dut/cosim_channel.c
libcore_a_SOURCES += src/dut/cosim_channel.h
libcore_a_SOURCES += src/dut/dut.c
libcore_a_SOURCES += src/dut/dut.h
libcore_a_SOURCES += src/dut/model_cables.c
libcore_a_SOURCES += src/dut/model_cables.h
libcore_a_SOURCES += src/dut/neighbour.c
libcore_a_SOURCES += src/dut/neighbour.h
libcore_a_SOURCES += src/dut/path_probe.c
libcore_a_SOURCES += src/dut/path_probe.h
libcore_a_SOURCES += src/dut/processes.c
libcore_a_SOURCES += src/dut/processes.h
include src/dut/link/local.mk
