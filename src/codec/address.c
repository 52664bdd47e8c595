#include "codec/address.h"

#include "base/error.h"
#include "codec/member.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

bool uetd_parse_mac(const char *text, uint64_t *mac, struct uetd_error *error)
{
    const char *next = text;
    unsigned digits = 0;
    for (*mac = 0; *next; next++) {
        int letter = tolower((unsigned char)*next);
        if (isxdigit(letter)) {
            *mac = *mac << 4 | (uint64_t)(isdigit(letter) ? letter - '0' : letter - 'a' + 10);
            digits++;
        } else if (!strchr(":-.", letter) || digits % 2) {
            break;
        }
    }
    return (!*next && digits == 12) ||
           UETD_FAIL(error, "'%.80s' is not a MAC address such as 02:00:00:00:00:01", text);
}

bool uetd_parse_ip(const char *text, struct uetd_wide *ip, bool *ipv6, struct uetd_error *error)
{
    uint8_t bytes[16];
    *ipv6 = strchr(text, ':') != NULL;
    if (inet_pton(*ipv6 ? AF_INET6 : AF_INET, text, bytes) != 1)
        return UETD_FAIL(error, "'%.80s' is not an IPv4 or IPv6 address", text);
    *ip = uetd_load_wide(bytes, 0, *ipv6 ? 128 : 32);
    return true;
}

const char *uetd_format_mac(uint64_t mac, char buffer[UETD_ADDRESS_TEXT])
{
    uint8_t bytes[6];
    uetd_store(bytes, sizeof bytes, mac);
    snprintf(buffer, UETD_ADDRESS_TEXT, "%02x:%02x:%02x:%02x:%02x:%02x", bytes[0], bytes[1],
             bytes[2], bytes[3], bytes[4], bytes[5]);
    return buffer;
}

const char *uetd_format_ip(struct uetd_wide ip, bool ipv6, char buffer[UETD_ADDRESS_TEXT])
{
    uint8_t bytes[16] = {0};
    uetd_store_wide(bytes, 0, ipv6 ? 128 : 32, ip);
    inet_ntop(ipv6 ? AF_INET6 : AF_INET, bytes, buffer, UETD_ADDRESS_TEXT);
    return buffer;
}
