# Sources of src/check.
libcore_a_SOURCES += src/check/check.c
libcore_a_SOURCES += src/check/check.h
libcore_a_SOURCES += src/check/excerpt.c
libcore_a_SOURCES += src/check/excerpt.h
libcore_a_SOURCES += src/check/fold.c
libcore_a_SOURCES += src/check/fold.h
libcore_a_SOURCES += src/check/link.c
libcore_a_SOURCES += src/check/link.h
libcore_a_SOURCES += src/check/pipeline.c
libcore_a_SOURCES += src/check/pipeline.h
libcore_a_SOURCES += src/check/recording.c
libcore_a_SOURCES += src/check/recording.h
libcore_a_SOURCES += src/check/remarks.c
libcore_a_SOURCES += src/check/remarks.h
libcore_a_SOURCES += src/check/switch.c
libcore_a_SOURCES += src/check/switch.h

# The files that every packet passes are compiled once more, so that the link of the program can
# optimise them as one. That makes `check` a tenth faster, and leaves all other links quick.
if JOINT
noinst_LIBRARIES += libjoint.a
EXTRA_uetdrill_DEPENDENCIES += libjoint.a
uetdrill_LDFLAGS = $(JOINT_CFLAGS) -Wl,--whole-archive,libjoint.a,--no-whole-archive
endif
libjoint_a_CFLAGS = $(AM_CFLAGS) $(JOINT_CFLAGS)
libjoint_a_SOURCES = src/base/array.c src/base/table.c src/capture/capture.c \
	src/capture/capture_pcapng.c src/capture/frames.c src/capture/detect/batch.c \
	src/capture/detect/protection.c src/capture/detect/slices.c src/capture/detect/strays.c \
	src/capture/detect/traffic.c src/check/fold.c src/check/link.c src/check/pipeline.c \
	src/check/recording.c src/check/remarks.c src/codec/crc.c src/codec/decode.c \
	src/codec/unwrap.c src/oracle/formulas.c src/oracle/layout/misfit.c \
	src/oracle/layout/survey.c src/oracle/endpoint/ack.c src/oracle/endpoint/claim.c \
	src/oracle/endpoint/envelope.c src/oracle/endpoint/opening.c src/oracle/endpoint/oracle.c \
	src/oracle/endpoint/pdc.c src/oracle/endpoint/pds_header.c src/oracle/endpoint/reply.c \
	src/oracle/endpoint/request.c src/oracle/endpoint/ring.c src/oracle/endpoint/sharing.c \
	src/oracle/endpoint/slot.c src/oracle/endpoint/cms/traffic.c src/oracle/endpoint/ses/header.c \
	src/oracle/endpoint/ses/message.c src/oracle/endpoint/ses/response.c
