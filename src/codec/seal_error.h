/*
 * A seal error is one known way to get sealing wrong. From outside they all look like a wrong key,
 * so an observer tries each on a packet that fails; one that makes a 128-bit ICV verify is the
 * cause.
 */
#ifndef UETD_CODEC_SEAL_ERROR_H
#define UETD_CODEC_SEAL_ERROR_H

/* The numbers are those of the model's option tss_slip. */
/* clang-format off */
#define UETD_SEAL_ERRORS(X) \
    X(EPOCH_HOST_ORDER, 1) \
    X(LENGTH_384, 2) \
    X(OTHER_MODE, 3) /* derives in direct mode, or does not in the others */ \
    X(OTHER_CONTEXT, 4) /* IPv6: the 10-byte context for the 26-byte one, or the reverse */ \
    X(OTHER_END, 5) /* derives from the wrong end's address */ \
    X(NO_REKEY, 6) \
    X(NO_IV_MASK, 7) \
    X(IV_WITHOUT_SOURCE, 8) \
    X(NO_AAD, 9) \
    X(AAD_WITHOUT_ADDRESSES, 10) \
    X(NOT_ENCRYPTED, 11) \
    X(CRC_AFTER_ICV, 12) \
    X(OTHER_SSI, 13) /* a server sends its own SSI, yet derives from the client's */
/* clang-format on */

#define UETD_SEAL_ERROR_ID(name, number) UETD_SEAL_ERROR_##name = (number),
enum uetd_seal_error {
    UETD_SEAL_ERROR_NONE = 0,
    UETD_SEAL_ERRORS(UETD_SEAL_ERROR_ID) UETD_SEAL_ERROR_COUNT
};

#endif
