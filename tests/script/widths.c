/*
 * The families against the field table. A family that takes a field from `fields(...)` is run
 * against the model, and the tester's frames show which bits of that field it sent both ways.
 */
#include "support/unit.h"

#include "runner/session.h"
#include "script/library.h"
#include "script/tables.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct field_record {
    bool is_taken;
    struct uetd_wide ones, zeros; /* within the present family */
    struct uetd_wide varied;      /* by any */
};

/* By the field's offset in a packet, which rows of one name share. */
static struct field_record records[sizeof(struct uetd_packet)];

static bool take_fields(const struct uetd_node *set)
{
    if (!set)
        return false;
    if (set->kind == UETD_NODE_BINARY) {
        bool in_left = take_fields(set->left);
        return take_fields(set->right) || in_left;
    }
    const struct uetd_field *field = uetd_tables_field(set->number);
    if (field)
        records[field->member].is_taken = true;
    return field != NULL;
}

static void note_frame(const struct uetd_wire *wire, const struct uetd_recorded *frame)
{
    struct uetd_packet packet;
    struct uetd_bytes bytes = {frame->bytes, frame->length, frame->length};
    if (frame->from_dut || uetd_decode(wire, bytes, &packet) != UETD_DECODED)
        return;
    struct uetd_field_walk walk = {0};
    for (const struct uetd_field *field; (field = uetd_field_next(&packet, &walk));) {
        struct field_record *record = &records[field->member];
        struct uetd_wide value = uetd_field_get(field, &packet);
        if (!record->is_taken)
            continue;
        record->ones.low |= value.low;
        record->ones.high |= value.high;
        record->zeros.low |= ~value.low;
        record->zeros.high |= ~value.high;
        record->varied.low |= record->ones.low & record->zeros.low;
        record->varied.high |= record->ones.high & record->zeros.high;
    }
}

static void run_family(struct uetd_session *session, const struct uetd_test *test)
{
    for (size_t i = 0; i < UETD_COUNT(records); i++)
        records[i] = (struct field_record){.varied = records[i].varied};
    bool takes_any = false;
    for (const struct uetd_statement *line = test->tree->statements; line; line = line->next)
        if (uetd_statement_is(line, "vary") && take_fields(line->arguments))
            takes_any = true;
    if (!takes_any)
        return;
    struct uetd_error error;
    struct uetd_outcome outcome;
    if (!uetd_session_run(session, test, &outcome, &error))
        fail_msg("%s: %s", test->id, error.text);
    for (size_t i = 0; i < outcome.recording.frames.count; i++)
        note_frame(&outcome.wire, &outcome.recording.frames.items[i]);
    uetd_outcome_free(&outcome);
}

static void run_families(void)
{
    struct uetd_error error;
    char suites[PATH_MAX];
    const char *source = getenv("srcdir");
    snprintf(suites, sizeof suites, "%s/suites", source ? source : ".");
    setenv("UETDRILL_SUITES", suites, 1);
    struct uetd_library *library = uetd_library_load(&error);
    struct uetd_profile *profile = library ? uetd_profile_load(NULL, &error) : NULL;
    static struct uetd_session session;
    session = (struct uetd_session){.profile = profile, .seed = 1};
    if (!profile || !uetd_session_open(&session, &error))
        fail_msg("%s", error.text);
    for (size_t i = 0; i < library->tests.count; i++)
        run_family(&session, library->tests.items[i]);
    uetd_session_close(&session);
    uetd_profile_free(profile);
    uetd_library_free(library);
}

static unsigned count_unvaried(const struct uetd_field *field)
{
    struct uetd_wide varied = records[field->member].varied;
    return uetd_tables_width(field) -
           (unsigned)(__builtin_popcountll(varied.low) + __builtin_popcountll(varied.high));
}

static bool is_pds_or_ses(const struct uetd_layout *layout)
{
    return layout->layer >= UETD_LAYER_PDS && layout->layer != UETD_LAYER_CRC;
}

static void every_bit_is_varied_or_has_a_reason(void **state)
{
    (void)state;
    run_families();
    unsigned neglected = 0;
    for (size_t id = 0; id < UETD_LAYOUT_COUNT; id++) {
        const struct uetd_layout *layout = &uetd_layouts[id];
        for (size_t row = 0; is_pds_or_ses(layout) && row < layout->field_count; row++) {
            const struct uetd_field *field = &layout->fields[row];
            if (!count_unvaried(field) || uetd_tables_why_untried(field))
                continue;
            print_message(
                "# no family varies %u bits of %s (%s), and field_uses.def has no reason\n",
                count_unvaried(field), field->name, layout->title);
            neglected++;
        }
    }
    assert_int_equal(neglected, 0);
}

static void every_use_names_a_field(void **state)
{
    (void)state;
#define USE(group, field) assert_non_null(uetd_field_find(#field));
#define UNTRIED(field, why) assert_non_null(uetd_field_find(#field));
#include "script/field_uses.def"
}

UNIT_MAIN(cmocka_unit_test(every_use_names_a_field),
          cmocka_unit_test(every_bit_is_varied_or_has_a_reason))
