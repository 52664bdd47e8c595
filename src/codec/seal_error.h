/*
 * A seal error is one known way to get sealing wrong. From outside they all look like a wrong key,
 * so an observer tries each on a packet that fails; one that makes a 128-bit ICV verify is the
 * cause.
 */
#ifndef UETD_CODEC_SEAL_ERROR_H
#define UETD_CODEC_SEAL_ERROR_H

/* The numbers are those of the model's option tss_slip. */
enum uetd_seal_error {
    UETD_SEAL_ERROR_NONE = 0,
    UETD_SEAL_ERROR_EPOCH_HOST_ORDER = 1,
    UETD_SEAL_ERROR_LENGTH_384 = 2,
    UETD_SEAL_ERROR_OTHER_MODE = 3, /* derives in direct mode, or does not in the others */
    UETD_SEAL_ERROR_OTHER_CONTEXT =
        4, /* IPv6: the 10-byte context for the 26-byte one, or the reverse */
    UETD_SEAL_ERROR_OTHER_END = 5, /* derives from the wrong end's address */
    UETD_SEAL_ERROR_NO_REKEY = 6,
    UETD_SEAL_ERROR_NO_IV_MASK = 7,
    UETD_SEAL_ERROR_IV_WITHOUT_SOURCE = 8,
    UETD_SEAL_ERROR_NO_AAD = 9,
    UETD_SEAL_ERROR_AAD_WITHOUT_ADDRESSES = 10,
    UETD_SEAL_ERROR_NOT_ENCRYPTED = 11,
    UETD_SEAL_ERROR_CRC_AFTER_ICV = 12,
    UETD_SEAL_ERROR_OTHER_SSI = 13, /* a server sends its own SSI, yet derives from the client's */
    UETD_SEAL_ERROR_COUNT
};

#endif
