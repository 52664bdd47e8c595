#ifndef UETD_PROFILE_IDENTITY_H
#define UETD_PROFILE_IDENTITY_H

/* [report]: which device a report is about, and who tested it. Each is free text, or NULL. */
struct uetd_identity {
    const char *vendor, *model, *firmware, *serial;
    const char *lab, *tested_by; /* `operator` is a keyword of C++ */
};

#endif
