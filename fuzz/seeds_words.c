/* The dictionaries, in the form that both engines read. */
#include "agent/protocol_keys.h"
#include "codec/field.h"
#include "codec/link/settings.h"
#include "profile/option.h"
#include "script/dialect.h"
#include "seeds.h"

static FILE *dictionary;

static void begin(const char *name)
{
    REQUIRE(!dictionary || fclose(dictionary) == 0);
    REQUIRE(!name || (dictionary = fopen(name, "w")));
}

/* A list may be NULL, or one word. */
static void add(const char *before, const char *words, const char *after)
{
    while (words && *(words += strspn(words, " "))) {
        int length = (int)strcspn(words, " ");
        fprintf(dictionary, "\"%s%.*s%s\"\n", before, length, words, after);
        words += length;
    }
}

static void add_pair(unsigned value)
{
    fprintf(dictionary, "\"\\x%02x\\x%02x\"\n", value >> 8, value & UINT8_MAX);
}

static void add_value_names(void)
{
    for (enum uetd_kind kind = 0; kind < UETD_KIND_COUNT; kind++)
        for (const struct uetd_name *name = uetd_names(kind); name->name; name++)
            add("", name->name, "");
}

static void add_numbers(void)
{
    add("", "0x 0xffffffff 18446744073709551615 9223372036854775807 KiB GiB us ms min 1.5 % yes",
        "");
}

static void packet_words(void)
{
    static const unsigned numbers[] = {
        UETD_ETHERTYPE_IPV4, UETD_ETHERTYPE_IPV6,   UETD_ETHERTYPE_VLAN, UETD_ETHERTYPE_QINQ,
        UETD_UDP_PORT,       UETD_TYPE_MAC_CONTROL, UETD_TYPE_LLDP,      UETD_OPCODE_PFC};
    for (size_t i = 0; i < UETD_COUNT(numbers); i++)
        add_pair(numbers[i]);
    /* Every prologue: five bits of type, and four of next_hdr or ctl_type. */
    for (const struct uetd_name *type = uetd_names(UETD_KIND_PDS_TYPE); type->name; type++)
        for (const struct uetd_name *next =
                 uetd_names(type->value == UETD_PDS_CP ? UETD_KIND_CTL_TYPE : UETD_KIND_NEXT_HDR);
             next->name; next++)
            add_pair((unsigned)(type->value << 11 | next->value << 7));
}

static void add_statements(const struct uetd_syntax *syntax)
{
    for (; syntax->verb; syntax++) {
        add("\\x0a", syntax->verb, " ");
        add(" ", syntax->words, "");
        add(" ", syntax->keys, "=");
    }
}

static void script_words(void)
{
    static const struct uetd_dialect *const dialects[] = {
#define BENCH(name) &uetd_dialect_##name,
#include "script/benches.def"
    };
    add_statements(uetd_common_statements);
    for (size_t i = 0; i < UETD_COUNT(dialects); i++) {
        add_statements(dialects[i]->statements);
        add("bench ", dialects[i]->name, "");
        add("", dialects[i]->values, "");
        add(".", dialects[i]->members, "");
        add("", dialects[i]->functions, "(");
    }
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++)
        for (size_t i = 0; i < uetd_layouts[id].field_count; i++)
            add(" ", uetd_layouts[id].fields[i].name, "=");
    add_value_names();
    add_numbers();
}

static void profile_words(void)
{
    for (const struct uetd_section *const *section = uetd_sections; *section; section++) {
        add("\\x0a[", (*section)->name, (*section)->count ? " 1]\\x0a" : "]\\x0a");
        for (const struct uetd_setting *key = (*section)->keys; key->name; key++) {
            add("\\x0a", key->name, " = ");
            for (size_t i = 0; key->choices && key->choices[i]; i++)
                add("", key->choices[i], "");
        }
    }
    for (size_t i = 0; i < UETD_FEATURE_COUNT; i++)
        add("", uetd_features[i].name, "");
    add_numbers();
}

static void add_call_keys(const struct uetd_setting *key)
{
    for (; key->name; key++)
        add(" ", key->name, "=");
}

static void agent_words(void)
{
    for (size_t verb = 0; verb < UETD_VERB_COUNT; verb++) {
        add("", uetd_verb_keys[verb].name, "");
        add_call_keys(uetd_verb_keys[verb].request);
        add_call_keys(uetd_verb_keys[verb].answer);
    }
    add_value_names();
    add_numbers();
}

static void trace_words(void)
{
    char name[UETD_LINK_SETTING_NAME];
    for (unsigned setting = 0; setting <= UETD_SET_VC_LIMIT; setting++)
        add(" ", uetd_link_setting_name(setting, name), "");
    for (size_t i = 0; i < UETD_COUNTER_COUNT; i++)
        add(" ", uetd_link_counter_names[i], "=");
    add_numbers();
}

/* The packet harnesses and that of the link share the first. */
void seed_dictionaries(void)
{
    begin("packets.dict");
    packet_words();
    begin("script.dict");
    script_words();
    begin("profile.dict");
    profile_words();
    begin("agent.dict");
    agent_words();
    begin("capture.dict");
    packet_words();
    trace_words();
    begin(NULL);
}
