#include "agent/protocol_keys.h"

#include "base/array.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "codec/address.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define APPEND(line, ...) uetd_text_append(line, UETD_LINE_LIMIT, __VA_ARGS__)

static const char *const answers[] = {"ok", "unsupported", "error", NULL};
static const char spaces[] = " \t";

static void print_data(const struct uetd_call *call, const struct uetd_setting *key, char *line)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *data = call->data;
    size_t length = UETD_MIN(call->data_length, (size_t)UETD_AGENT_DATA_LIMIT);
    APPEND(line, " %s=", key->name);
    line += strlen(line);
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = data[i];
        line[2 * i] = digits[byte >> 4];
        line[2 * i + 1] = digits[byte & 15];
    }
    line[2 * length] = '\0';
}

static void print_name(const struct uetd_setting *key, uint64_t value, char *line)
{
    const char *name = uetd_name_of(key->kind, value);
    if (!name) {
        APPEND(line, " %s=%" PRIu64, key->name, value);
        return;
    }
    APPEND(line, " %s=%s", key->name, name);
    for (char *letter = strrchr(line, '='); *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

static void print_keys(const struct uetd_call *call, const struct uetd_setting *key, char *line)
{
    for (; key->name; key++) {
        char text[UETD_ADDRESS_TEXT];
        struct uetd_wide value = {0, call->data != NULL};
        if (key->type != UETD_SETTING_OTHER)
            value = uetd_setting_get(key, call);
        if (!value.high && !value.low && !key->always_shown)
            continue;
        if (key->type == UETD_SETTING_OTHER)
            print_data(call, key, line);
        else if (key->type == UETD_SETTING_NAME)
            print_name(key, value.low, line);
        else if (key->type == UETD_SETTING_CHOICE)
            APPEND(line, " %s=%s", key->name, key->choices[value.low]);
        else if (key->type == UETD_SETTING_MAC)
            APPEND(line, " %s=%s", key->name, uetd_format_mac(value.low, text));
        else if (key->type == UETD_SETTING_IP)
            APPEND(line, " %s=%s", key->name, uetd_format_ip(value, call->ipv6, text));
        else if (value.high)
            APPEND(line, " %s=0x%" PRIx64 "%016" PRIx64, key->name, value.high, value.low);
        else
            APPEND(line, key->type == UETD_SETTING_HEX ? " %s=0x%" PRIx64 : " %s=%" PRIu64,
                   key->name, value.low);
    }
}

/* Decodes in place. */
static bool parse_data(struct uetd_call *call, char *text, struct uetd_error *error)
{
    size_t length = strlen(text) / 2;
    if (text[2 * length] || length > UETD_AGENT_DATA_LIMIT)
        return UETD_FAIL(error, "not pairs of hex digits for up to %d bytes",
                         UETD_AGENT_DATA_LIMIT);
    for (size_t i = 0; i < length; i++) {
        int high = uetd_hex_digit(text[2 * i]);
        int low = uetd_hex_digit(text[2 * i + 1]);
        if (high < 0 || low < 0)
            return UETD_FAIL(error, "byte %zu is not two hex digits", i);
        text[i] = (char)(high << 4 | low);
    }
    call->data = (const uint8_t *)text;
    call->data_length = length;
    return true;
}

static bool parse_value(struct uetd_call *call, const struct uetd_setting *key, char *text,
                        struct uetd_error *error)
{
    if (key->type == UETD_SETTING_OTHER)
        return parse_data(call, text, error);
    if (key->type == UETD_SETTING_IP)
        call->ipv6 = strchr(text, ':') != NULL;
    return uetd_setting_store(key, call, text, error);
}

/* The next word, cut off in place; "" at the end. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, spaces);
    *rest = word + strcspn(word, spaces);
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

/* An unknown key in a request asks for something that cannot be done; in an answer it is extra. */
static enum uetd_answer parse_keys(struct uetd_call *call, bool is_request, char *rest,
                                   struct uetd_error *error)
{
    const struct uetd_verb_keys *verb = &uetd_verb_keys[call->verb];
    for (char *word = next_word(&rest); *word; word = next_word(&rest)) {
        char *value = strchr(word, '=');
        if (!value) {
            uetd_error_set(error, "'%.80s' is not key=value", word);
            return UETD_ANSWER_ERROR;
        }
        *value++ = '\0';
        const struct uetd_setting *key =
            uetd_setting_find(is_request ? verb->request : verb->answer, word);
        if (!key && is_request) {
            uetd_error_set(error, "%s has no key '%.80s'", verb->name, word);
            return UETD_ANSWER_UNSUPPORTED;
        }
        if (key && !parse_value(call, key, value, error)) {
            uetd_error_prefix(error, "%s: ", key->name);
            return UETD_ANSWER_ERROR;
        }
    }
    return UETD_ANSWER_OK;
}

void uetd_call_print(const struct uetd_call *call, char line[UETD_LINE_LIMIT])
{
    snprintf(line, UETD_LINE_LIMIT, "%s", uetd_verb_keys[call->verb].name);
    print_keys(call, uetd_verb_keys[call->verb].request, line);
}

bool uetd_call_read_answer(struct uetd_call *call, char *line, enum uetd_answer *answer,
                           struct uetd_error *error)
{
    unsigned index;
    if (!uetd_text_choose(next_word(&line), answers, &index, error))
        return UETD_FAIL(error, "an answer starts with ok, unsupported or error");
    *answer = index;
    if (*answer != UETD_ANSWER_OK) {
        uetd_error_set(error, "%s", uetd_text_trim(line));
        return true;
    }
    /* A wish for a key that goes unanswered would have the tester blame the DUT for BAD_MKEY. */
    if (call->verb == UETD_VERB_REGISTER && !strstr(line, "key="))
        return UETD_FAIL(error, "key is missing");
    /* Likewise a base or a sparse length that is not answered was not granted. */
    if (call->verb == UETD_VERB_REGISTER) {
        call->region.base = 0;
        call->sparse_length = 0;
    }
    if (parse_keys(call, false, line, error) != UETD_ANSWER_OK)
        return false;
    if (call->verb == UETD_VERB_READ && call->data_length != call->length)
        return UETD_FAIL(error, "data has %zu bytes, not %" PRIu32, call->data_length,
                         call->length);
    return true;
}

static bool check_request(struct uetd_call *call, struct uetd_error *error)
{
    const struct uetd_setting *first = uetd_verb_keys[call->verb].request;
    if (first->name && strcmp(first->name, "id") == 0 && !uetd_setting_get(first, call).low)
        return UETD_FAIL(error, "id is missing or 0");
    if (call->verb == UETD_VERB_READ && call->length > UETD_AGENT_DATA_LIMIT)
        return UETD_FAIL(error, "length is more than %d", UETD_AGENT_DATA_LIMIT);
    if (call->sparse_length && (call->region.length || call->region.pattern))
        return UETD_FAIL(error, "sparse_length goes with no length and no pattern");
    if (call->sparse_length)
        call->region.length = call->sparse_length;
    call->operation.data = call->data;
    return call->verb != UETD_VERB_START || !call->data ||
           call->data_length == call->operation.length ||
           UETD_FAIL(error, "data has %zu bytes, which is not length", call->data_length);
}

static enum uetd_answer parse_request(char *line, struct uetd_call *call, struct uetd_error *error)
{
    const char *verb = next_word(&line);
    memset(call, 0, sizeof *call);
    while (call->verb < UETD_VERB_COUNT && strcmp(verb, uetd_verb_keys[call->verb].name) != 0)
        call->verb++;
    if (call->verb == UETD_VERB_COUNT) {
        uetd_error_set(error, "unknown verb '%.80s'", verb);
        return UETD_ANSWER_UNSUPPORTED;
    }
    enum uetd_answer answer = parse_keys(call, true, line, error);
    return answer == UETD_ANSWER_OK && !check_request(call, error) ? UETD_ANSWER_ERROR : answer;
}

void uetd_call_answer(char *request, uetd_call_handler *handler, void *context,
                      char answer[UETD_LINE_LIMIT])
{
    struct uetd_call call;
    struct uetd_error error;
    *error.text = '\0';
    enum uetd_answer result = parse_request(request, &call, &error);
    if (result == UETD_ANSWER_OK)
        result = handler(context, &call, &error);
    snprintf(answer, UETD_LINE_LIMIT, "%s", answers[result]);
    if (result == UETD_ANSWER_OK)
        print_keys(&call, uetd_verb_keys[call.verb].answer, answer);
    else
        APPEND(answer, " %.*s", (int)strcspn(error.text, "\r\n"), error.text);
}

enum uetd_answer uetd_call_access(struct uetd_call *call, uint8_t *buffer, uint64_t length,
                                  struct uetd_error *error)
{
    uint64_t wanted = call->verb == UETD_VERB_READ ? call->length : call->data_length;
    if (!buffer || call->offset > length || wanted > length - call->offset) {
        uetd_error_set(error,
                       buffer ? "that is beyond buffer %" PRIu32 : "no buffer has id %" PRIu32,
                       call->id);
        return UETD_ANSWER_ERROR;
    }
    if (call->verb == UETD_VERB_READ) {
        call->data = buffer + call->offset;
        call->data_length = wanted;
    } else if (wanted) {
        memcpy(buffer + call->offset, call->data, wanted);
    }
    return UETD_ANSWER_OK;
}
