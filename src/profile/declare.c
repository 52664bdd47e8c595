#include "profile/declare.h"

#include <string.h>

bool uetd_declare_line(struct uetd_profile *profile, const struct uetd_statement *line,
                       struct uetd_error *error)
{
    const struct uetd_node *key = line->arguments;
    const char *value = line->rest + strlen(key->name);
    return uetd_profile_set(profile, key->name, value + strspn(value, " \t="), error) ||
           uetd_node_blame(key, error);
}

bool uetd_declare(struct uetd_profile *profile, const struct uetd_statement *first,
                  const char *verb, struct uetd_error *error)
{
    for (const struct uetd_statement *line = first; (line = uetd_statement_find(line, verb));
         line = line->next)
        if (!uetd_declare_line(profile, line, error))
            return false;
    return true;
}

bool uetd_declare_device(struct uetd_device *device, const struct uetd_statement *first,
                         const char *verb, struct uetd_error *error)
{
    if (!uetd_statement_find(first, verb))
        return true;
    struct uetd_profile *profile = uetd_profile_load(NULL, error);
    if (!profile)
        return false;
    profile->device = *device;
    bool declared = uetd_declare(profile, first, verb, error);
    /* These two came from the device's own profile, and must not lead into this one. */
    profile->device.tss.keys = device->tss.keys;
    profile->device.tss.member = device->tss.member;
    *device = profile->device;
    uetd_profile_free(profile);
    return declared;
}
