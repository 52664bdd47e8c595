# Tests of src/codec.
check_PROGRAMS += tests/codec/cipher
tests_codec_cipher_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/codec/vectors
tests_codec_vectors_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/codec/framing
tests_codec_framing_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/codec/properties
tests_codec_properties_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/codec/names
tests_codec_names_LDADD = $(UNIT_LIBS)
EXTRA_DIST += tests/codec/bytes.h
check_PROGRAMS += tests/codec/roce
tests_codec_roce_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/codec/link
tests_codec_link_LDADD = $(UNIT_LIBS)
TEST_HELPERS += tests/codec/samples
