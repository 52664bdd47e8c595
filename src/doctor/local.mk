# Sources of src/doctor.
libcore_a_SOURCES += src/doctor/doctor.c
libcore_a_SOURCES += src/doctor/doctor.h
libcore_a_SOURCES += src/doctor/host.c
libcore_a_SOURCES += src/doctor/in_line.c
libcore_a_SOURCES += src/doctor/in_line.h
libcore_a_SOURCES += src/doctor/link.c
libcore_a_SOURCES += src/doctor/message.c
libcore_a_SOURCES += src/doctor/path.c
libcore_a_SOURCES += src/doctor/phy.c
libcore_a_SOURCES += src/doctor/reach.c
libcore_a_SOURCES += src/doctor/sections.def
libcore_a_SOURCES += src/doctor/switch.c
libcore_a_SOURCES += src/doctor/timing.c
libcore_a_SOURCES += src/doctor/visit.c
libcore_a_SOURCES += src/doctor/visit.h
libcore_a_SOURCES += src/doctor/wire.c
