#include "kit/request.h"

#include "agent/protocol_keys.h"
#include "base/text.h"
#include "codec/address.h"

#include <inttypes.h>
#include <stdio.h>

static const char spaces[] = " \t\r\n";

static bool is_verb(const char *verb, size_t length, enum uetd_verb wanted)
{
    const char *name = uetd_verb_keys[wanted].name;
    return length == strlen(name) && strncmp(verb, name, length) == 0;
}

static void append_address(char *line, const struct uetd_ses_address *address)
{
    uetd_text_append(line, UETD_LINE_LIMIT,
                     " job_id=%" PRIu32
                     " pid_on_fep=%u resource_index=%u generation=%u relative=%d",
                     address->job_id, address->pid_on_fep, address->resource_index,
                     address->generation, address->relative);
}

static const struct uetd_ses_address *address_of(const struct uetd_profile *profile,
                                                 enum uetd_end end)
{
    return end == UETD_END_DEVICE ? &profile->device.address : &profile->tester_address;
}

void uetd_request_prepare(struct uetd_request_room *room, const struct uetd_profile *profile,
                          enum uetd_end end)
{
    room->address = *address_of(profile, end);
    room->peer_address = *address_of(profile, uetd_kit_other_end(end));
    room->peer = uetd_kit_station(profile, uetd_kit_other_end(end));
    room->ipv6 = profile->device.ipv6;
}

static void append_peer(struct uetd_request_room *room)
{
    char mac[UETD_ADDRESS_TEXT];
    char ip[UETD_ADDRESS_TEXT];
    uetd_text_append(room->line, UETD_LINE_LIMIT, " peer_mac=%s peer_ip=%s",
                     uetd_format_mac(room->peer.mac, mac),
                     uetd_format_ip(room->peer.ip, room->ipv6, ip));
    append_address(room->line, &room->peer_address);
}

static bool append_rest(char *line, const char *rest, struct uetd_error *error)
{
    size_t used = strlen(line);
    if (used + strlen(rest) + 1 >= UETD_LINE_LIMIT)
        return UETD_FAIL(error, "the line is longer than %d bytes", UETD_LINE_LIMIT);
    for (line += used; *rest; rest++)
        *line++ = strchr(spaces, *rest) ? (char)' ' : *rest;
    *line = '\0';
    return true;
}

const char *uetd_request_run(struct uetd_request_room *room, const char *request,
                             uetd_call_handler *handler, void *context, struct uetd_error *error)
{
    enum {
        LONGEST_VERB = 80
    };
    const char *verb = request + strspn(request, spaces);
    size_t length = strcspn(verb, spaces);
    snprintf(room->line, LONGEST_VERB, "%.*s", (int)UETD_MIN(length, (size_t)LONGEST_VERB), verb);
    /* A key that comes again replaces the default. */
    if (is_verb(verb, length, UETD_VERB_START))
        append_peer(room);
    else if (is_verb(verb, length, UETD_VERB_REGISTER) || is_verb(verb, length, UETD_VERB_POST) ||
             is_verb(verb, length, UETD_VERB_CONTROL))
        append_address(room->line, &room->address);
    if (!append_rest(room->line, verb + length, error))
        return NULL;
    uetd_call_answer(room->line, handler, context, room->answer);
    const char *words = room->answer + strcspn(room->answer, " ");
    words += strspn(words, " ");
    if (uetd_text_starts(room->answer, "ok"))
        return words;
    uetd_error_set(error, "`%.60s`: %.400s", verb, words);
    return NULL;
}

uetd_id uetd_request_new_id(const struct uetd_call *call)
{
    switch (call->verb) {
    case UETD_VERB_REGISTER:
        return call->region.id;
    case UETD_VERB_POST:
        return call->receive.id;
    case UETD_VERB_START:
        return call->operation.id;
    default:
        return 0;
    }
}

bool uetd_request_has_own_id(const struct uetd_call *call, struct uetd_error *error)
{
    return uetd_request_new_id(call) < UETD_PROFILE_REGION ||
           UETD_FAIL(error, "ids from %#" PRIx32 " on are the kit's own", UETD_PROFILE_REGION);
}

/* The protocol passes over unknown keys in an answer. Here one is a slip of the pen. */
static bool has_known_keys(const char *words, struct uetd_error *error)
{
    for (const char *word = words + strspn(words, spaces); *word;) {
        size_t length = strcspn(word, "= \t\r\n");
        const struct uetd_setting *key = uetd_verb_keys[UETD_VERB_POLL].answer;
        while (key->name && (strlen(key->name) != length || strncmp(key->name, word, length) != 0))
            key++;
        if (!key->name)
            return UETD_FAIL(error, "a completion has no key '%.*s'", (int)length, word);
        word += strcspn(word, spaces);
        word += strspn(word, spaces);
    }
    return true;
}

bool uetd_request_completion(struct uetd_request_room *room, const char *words,
                             struct uetd_completion *completion, struct uetd_error *error)
{
    struct uetd_call call = {.verb = UETD_VERB_POLL};
    enum uetd_answer answer;
    snprintf(room->line, sizeof room->line, "ok ");
    if (!append_rest(room->line, words, error) || !has_known_keys(words, error) ||
        !uetd_call_read_answer(&call, room->line, &answer, error))
        return false;
    *completion = call.completion;
    return completion->id || UETD_FAIL(error, "a completion needs an id other than 0");
}
