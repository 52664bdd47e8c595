/*
 * The kit for testbenches: a checker, the model and seeded stimulus, for a caller that owns the
 * clock. Handles share no state, so each thread may have its own.
 *
 * Every argument is a number, a string, a handle or an array of bytes, so that DPI-C and ctypes
 * call these functions as they stand. A frame is Ethernet without its FCS, of at most
 * UETD_MAX_FRAME bytes. Time never goes back.
 * A function that fails returns false or NULL, and says why in `error` unless that is NULL.
 */
#ifndef UETDRILL_KIT_H
#define UETDRILL_KIT_H

#include <uetdrill/oracle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The id of the memory that a profile declares under [region]. Your own ids lie below it. */
#define UETD_PROFILE_REGION UINT32_C(0xf0000001)

/* The two ends of the link: the device under test, and the testbench that faces it. */
enum uetd_end {
    UETD_END_DEVICE,
    UETD_END_TESTER
};

/* An error buffer, for a language that has no C structs. NULL when memory runs out. */
UETD_MUST_USE struct uetd_error *uetd_error_new(void);
void uetd_error_free(struct uetd_error *error);
const char *uetd_error_text(const struct uetd_error *error);

/* A setup describes the device, with the keys of a profile. What is made from it keeps a copy. */
struct uetd_setup;

/*
 * Reads a profile. NULL or "" gives UDP over IPv4 with a CRC, every feature, and the model's
 * addresses; a device is then held to no parameter until you set it.
 */
UETD_MUST_USE struct uetd_setup *uetd_setup_new(const char *profile, struct uetd_error *error);
void uetd_setup_free(struct uetd_setup *setup);

/* Sets a key, such as "pds.rto" to "20us". After a failure the setup is as it was. */
UETD_MUST_USE bool uetd_setup_set(struct uetd_setup *setup, const char *key, const char *value,
                                  struct uetd_error *error);

/*
 * A frame as lines of NAME=VALUE: `status`, `summary`, `problem` if there is one, `crc_state`,
 * `payload` in hex, and then each field, in wire order. The text lasts until the setup's next call.
 */
UETD_MUST_USE const char *uetd_setup_decode(struct uetd_setup *setup, const uint8_t *frame,
                                            uint32_t length, struct uetd_error *error);

/*
 * Builds a frame as that end sends it, from words such as "pds.type=ACK cack_psn=7". Lengths,
 * checksums and the CRC are computed unless you give them. Returns its length, or 0.
 */
UETD_MUST_USE uint32_t uetd_setup_build(const struct uetd_setup *setup, enum uetd_end from,
                                        const char *fields, const uint8_t *payload,
                                        uint32_t payload_length, uint8_t *frame, uint32_t size,
                                        struct uetd_error *error);

/* What a testbench shows its checker beside frames. Each is a promise to report all of them. */
enum uetd_sight {
    UETD_SEES_STORES = 1 << 0,
    UETD_SEES_COMPLETIONS = 1 << 1,
    UETD_SEES_WORDS = 1 << 2,      /* of the xMII, both ways, from reset on */
    UETD_SEES_DELIVERIES = 1 << 3, /* of the MAC to its client, which takes each at once */
};

/*
 * A checker at the device's port, which must see every frame from reset on. It blames only the
 * device, so the stimulus may break rules. `sight` is a sum of enum uetd_sight. With a folder
 * (not NULL or ""), the results, the report and the frames go there at uetd_checker_finish.
 * The functions of <uetdrill/oracle.h> finish it, free it and give its findings.
 */
UETD_MUST_USE struct uetd_checker *uetd_checker_open(const struct uetd_setup *setup, unsigned sight,
                                                     const char *folder, struct uetd_error *error);

/* A frame from that end has passed the port. Without dut.ip, the first gives the address. */
UETD_MUST_USE bool uetd_checker_see(struct uetd_checker *checker, enum uetd_end from, uetd_time now,
                                    const uint8_t *frame, uint32_t length,
                                    struct uetd_error *error);

/*
 * The device's upper side accepted a request: a `register`, `post`, `start` or `write` line of the
 * agent protocol, such as "post id=3 length=4096". The address and peer default to the setup's.
 */
UETD_MUST_USE bool uetd_checker_post(struct uetd_checker *checker, uetd_time now,
                                     const char *request, struct uetd_error *error);

/* The application put these bytes into buffer `id`. Until then it holds its pattern. */
UETD_MUST_USE bool uetd_checker_fill(struct uetd_checker *checker, uint32_t id, uint64_t offset,
                                     const uint8_t *bytes, uint32_t length,
                                     struct uetd_error *error);

/* The device wrote these bytes to buffer `id`, after the frame that brought them was seen. */
UETD_MUST_USE bool uetd_checker_store(struct uetd_checker *checker, uint32_t id, uint64_t offset,
                                      const uint8_t *bytes, uint32_t length,
                                      struct uetd_error *error);

/* The same for one beat of a bus: byte n of `data`, from the lowest, if bit n of `strobe` is set.
 */
UETD_MUST_USE bool uetd_checker_store_word(struct uetd_checker *checker, uint32_t id,
                                           uint64_t offset, uint64_t data, uint8_t strobe,
                                           struct uetd_error *error);

/* The device reported a completion, in the words that answer `poll`: "id=3 kind=receive ...". */
UETD_MUST_USE bool uetd_checker_complete(struct uetd_checker *checker, uetd_time now,
                                         const char *completion, struct uetd_error *error);

/* A word of the xMII from that end, with lane 0 in the lowest bits. Give every idle too. */
UETD_MUST_USE bool uetd_checker_word(struct uetd_checker *checker, enum uetd_end from,
                                     uint64_t picoseconds, uint8_t control, uint64_t data,
                                     struct uetd_error *error);

/* Any line of a link trace after its header, such as "64000 set llr_mode_local on". */
UETD_MUST_USE bool uetd_checker_trace(struct uetd_checker *checker, const char *line,
                                      struct uetd_error *error);

/* The device has had all the time that it needs: what it still owes becomes a finding. */
UETD_MUST_USE bool uetd_checker_settle(struct uetd_checker *checker, uetd_time now,
                                       struct uetd_error *error);

/* uetd_checker_finding, member by member. No pointer may be NULL. */
UETD_MUST_USE bool uetd_checker_finding_parts(const struct uetd_checker *checker, uint32_t index,
                                              const char **rule, bool *fails, uint64_t *frame,
                                              const char **message);

/* The rules that were put to the test so far, by index; false after the last. */
UETD_MUST_USE bool uetd_checker_exercised(const struct uetd_checker *checker, uint32_t index,
                                          const char **rule, uint64_t *occasions,
                                          uint64_t *breaches);

/* After uetd_checker_finish: what began and did not end, by index; "" after the last. */
const char *uetd_checker_unfinished(const struct uetd_checker *checker, uint32_t index);

/* After uetd_checker_finish: the text that `uetdrill check` would print. Before it, "". */
const char *uetd_checker_report(const struct uetd_checker *checker);

/*
 * The exit status of that command: 0 passed, 1 failed, 3 too little could be judged. It is
 * 2 before uetd_checker_finish, and once any input was refused.
 */
int uetd_checker_status(const struct uetd_checker *checker);

/* The model as one end of the link: a peer for the device, or a reference in its place. */
struct uetd_peer;

/* `behaviour` names a legal variant or a fault, as `uetdrill list` shows them; NULL or "": none. */
UETD_MUST_USE struct uetd_peer *uetd_peer_new(const struct uetd_setup *setup, enum uetd_end end,
                                              const char *behaviour, uint64_t seed,
                                              struct uetd_error *error);
void uetd_peer_free(struct uetd_peer *peer);

/* A frame reaches it. What is not for it, or not valid, is dropped, and is no error. */
UETD_MUST_USE bool uetd_peer_receive(struct uetd_peer *peer, uetd_time now, const uint8_t *frame,
                                     uint32_t length, struct uetd_error *error);

/* Its next frame, or *length 0 if it has none now. `size` is at least UETD_MAX_FRAME. */
UETD_MUST_USE bool uetd_peer_next(struct uetd_peer *peer, uetd_time now, uint8_t *frame,
                                  uint32_t size, uint32_t *length, struct uetd_error *error);

/* When uetd_peer_next is next worth calling, unless a frame or request comes first; or UETD_NEVER.
 */
uetd_time uetd_peer_deadline(const struct uetd_peer *peer);

/*
 * Any request of the agent protocol, such as "start id=1 opcode=WRITE length=9000" or "poll". The
 * address and peer default to the setup's. *answer is the words after "ok", until the next request.
 */
UETD_MUST_USE bool uetd_peer_request(struct uetd_peer *peer, uetd_time now, const char *request,
                                     const char **answer, struct uetd_error *error);

/*
 * Has it send seeded messages over a bad link, as words such as
 * "messages=100 length=1..20000 reorder=8 loss=2% duplicate=5%" say. It may be called again once
 * none is pending. Keep giving it the answers: it resends what was lost.
 */
UETD_MUST_USE bool uetd_peer_stimulate(struct uetd_peer *peer, const char *words,
                                       struct uetd_error *error);

/* Messages of its stimulus that have not ended, and those that ended in an error. */
uint64_t uetd_peer_pending(const struct uetd_peer *peer);
uint64_t uetd_peer_failed(const struct uetd_peer *peer);

#ifdef __cplusplus
}
#endif

#endif
