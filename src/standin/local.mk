# Sources of src/standin.
libcore_a_SOURCES += src/standin/model_device.c
libcore_a_SOURCES += src/standin/model_device.h
libcore_a_SOURCES += src/standin/model_port.c
libcore_a_SOURCES += src/standin/model_port.h
libcore_a_SOURCES += src/standin/model_switch.c
libcore_a_SOURCES += src/standin/model_switch.h
libcore_a_SOURCES += src/standin/link_tamper.c
libcore_a_SOURCES += src/standin/link_tamper.h
libcore_a_SOURCES += src/standin/network.c
libcore_a_SOURCES += src/standin/network.h
libcore_a_SOURCES += src/standin/stall.c
libcore_a_SOURCES += src/standin/stall.h
