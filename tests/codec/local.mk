# Tests of src/codec.
check_PROGRAMS += tests/codec/cipher
tests_codec_cipher_LDADD = $(UNIT_LIBS)
