#include "support/unit.h"

#include "profile/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct uetd_error error;

static struct uetd_profile *parse(const char *text)
{
    return uetd_profile_parse("lab/nic.ini", (const uint8_t *)text, strlen(text), &error);
}

static struct uetd_profile *accepted(const char *text)
{
    struct uetd_profile *profile = parse(text);
    if (!profile)
        fail_msg("%s", error.text);
    return profile;
}

static uint64_t number(const struct uetd_profile *profile, const char *key)
{
    uint64_t value = 0;
    if (!uetd_profile_number(profile, key, &value, &error))
        fail_msg("%s", error.text);
    return value;
}

static void a_real_device_gets_nothing_it_did_not_state(void **state)
{
    (void)state;
    struct uetd_profile *profile = accepted("version = 1\n[dut]\nattachment = raw\n");
    assert_int_equal(profile->device.protect, UETD_PROTECT_NONE);
    assert_false(profile->device.has_dscp_map || profile->agent.enabled || profile->has_region);
    assert_int_equal(profile->dut.ip.low | profile->tester.ip.low | profile->dut.mac, 0);
    assert_int_equal(profile->device.atomic_opcodes, 0);
    uint64_t value;
    assert_false(uetd_profile_number(profile, "pds.rto", &value, &error));
    assert_string_equal(error.text, "the profile does not state pds.rto");
    assert_false(uetd_profile_number(profile, "dscp.control", &value, &error));
    assert_int_equal(number(profile, "pds.default_mpr"), 8);
    assert_int_equal(uetd_profile_runnable(profile).rto, 100 * UETD_MS);
    uetd_profile_free(profile);
}

static void the_model_needs_no_file(void **state)
{
    (void)state;
    struct uetd_profile *profile = uetd_profile_load(NULL, &error);
    assert_true(profile->agent.enabled);
    assert_int_equal(profile->dut.ip.low, 0xc0000202);
    assert_int_equal(number(profile, "dscp.no_trim"), 0);
    assert_true(uetd_profile_set(profile, "wire.ipv6", "yes", &error));
    assert_int_equal(profile->dut.ip.high, 0x20010db800000000);
    assert_false(uetd_profile_set(profile, "wire.vlan", "5000", &error));
    assert_null(uetd_profile_stated(profile, "wire.vlan"));
    uetd_profile_free(profile);
}

static void files_are_read_as_people_type_them(void **state)
{
    (void)state;
    struct uetd_profile *profile =
        accepted("\xef\xbb\xbf; a NIC\r\n[ DUT ]\r\n  Features = read, - ROD\r\n"
                 "\tProfile = AI Base ; on the box\r\nMAC=02-AB-00-00-00-01\r\n"
                 "ip : 2001:DB8::2\r\nname = \"rack #3\" # ours\r\ntimeout = 20 us\r\n"
                 "time scale = 2.5\r\n[pds]\r\nPayload-MTU = 2KiB\r\n[Ses]\r\njob_id = 0X1F\r\n"
                 "atomic_opcodes = sum AMO_BOR\r\n[Port 2]\r\ninterface = 'eth2'\r\n"
                 "[rules]\r\nses-014 = Warn\r\n[habits]\r\nsetup_script = key.uet\r\n"
                 "[commands]\r\nstart = a ; b # c");
    assert_true(uetd_device_has(&profile->device, UETD_FEATURE_READ));
    assert_true(uetd_device_has(&profile->device, UETD_FEATURE_RUD));
    assert_false(uetd_device_has(&profile->device, UETD_FEATURE_ROD));
    assert_false(uetd_device_has(&profile->device, UETD_FEATURE_TAGGED));
    assert_int_equal(profile->dut.mac, 0x02ab00000001);
    assert_true(profile->device.ipv6);
    assert_int_equal(profile->waits.timeout, 50 * UETD_US);
    assert_int_equal(profile->waits.grace, 125 * UETD_MS);
    assert_int_equal(profile->device.payload_mtu, 2048);
    assert_int_equal(profile->tester_address.job_id, 31);
    assert_int_equal(profile->device.atomic_opcodes, 1 << UETD_AMO_SUM | 1 << UETD_AMO_BOR);
    assert_int_equal(uetd_profile_count(profile, "port"), 3);
    assert_int_equal(profile->overrides[RULE_SES_014], UETD_OVERRIDE_WARN);

    struct uetd_profile *copy = uetd_profile_copy(profile);
    uetd_profile_free(profile);
    assert_string_equal(copy->name, "rack #3");
    assert_string_equal(copy->ports[2].interface, "eth2");
    assert_string_equal(copy->habits.setup_script, "lab/key.uet");
    assert_string_equal(copy->commands.start, "a ; b # c");
    uetd_profile_free(copy);
}

static void a_long_command_stays_whole(void **state)
{
    (void)state;
    static char text[20000];
    snprintf(text, sizeof text, "[agent]\ncommand = %05000d\n", 1);
    struct uetd_profile *profile = accepted(text);
    assert_int_equal(strlen(profile->agent.command), 5000);
    uetd_profile_free(profile);
    snprintf(text, sizeof text, "[agent]\ncommand = %017000d\n", 1);
    assert_null(parse(text));
    assert_string_equal(error.text, "lab/nic.ini:2: the line is longer than 16384 characters");
}

static void mistakes_name_their_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[pds]\n\nrot = 1ms", ":3: [pds]: unknown key 'rot'; the nearest is 'rto'"},
        {"[dut]\nudp_port = 3", ", or it belongs in [wire]"},
        {"[wier]\nvlan = 3", ":2: unknown section 'wier'; the nearest is 'wire'"},
        {"[wire]\nvlan = 3\n[WIRE]\nVLAN = 4", ":4: wire.vlan is already set in line 2"},
        {"[wire]\nvlan = 4095", ":2: wire.vlan: 4095 is not from 0 to 4094"},
        {"[wire]\nvlan =", ":2: wire.vlan has no value"},
        {"[wire]\nvlan", ":2: neither a [section] nor key = value"},
        {"[pds]\nrto = 5", ":2: pds.rto: '5' is not a time with a unit"},
        {"[port]\nmac = 1", ":2: [port N] needs a number from 0 to 15"},
        {"[port 16]\nmac = 1", ":2: [port N] needs a number from 0 to 15"},
        {"version = 2\n[new]\nkey = 1", ":1: version: this uetdrill reads profiles of version 1"},
        {"ip = 1.2.3.4", ":1: 'ip' comes before any section"},
        {"[dut]\nfeatures = reed", "unknown feature 'reed'; the nearest is 'read'"},
        {"[dut]\nip = ::1\n[tester]\nip = 127.0.0.1", "tester.ip is an IPv4 address, but dut.ip"},
        {"[dscp]\ncontrol = 46", "dscp.trimmable is missing"},
        {"[region]\nkey = 1", "region.length is missing"},
        {"[rules]\nSES-9999 = off", ":2: unknown rule"},
        {"", "holds no key"},
    };
    for (size_t i = 0; i < UETD_COUNT(cases); i++) {
        assert_null(parse(cases[i][0]));
        if (!strstr(error.text, cases[i][1]) || !strstr(error.text, "lab/nic.ini"))
            fail_msg("'%s' lacks '%s'", error.text, cases[i][1]);
    }
}

UNIT_MAIN(cmocka_unit_test(a_real_device_gets_nothing_it_did_not_state),
          cmocka_unit_test(the_model_needs_no_file),
          cmocka_unit_test(files_are_read_as_people_type_them),
          cmocka_unit_test(a_long_command_stays_whole),
          cmocka_unit_test(mistakes_name_their_line_and_cause))
