#include "base/ini.h"

#include "base/text.h"

struct uetd_ini_line uetd_ini_split(char *line)
{
    line = uetd_text_trim(line);
    if (!*line || *line == '#' || *line == ';')
        return (struct uetd_ini_line){.kind = UETD_INI_BLANK};
    bool is_section = *line == '[';
    char *end = strpbrk(line, is_section ? "]" : "=:");
    if (!end)
        return (struct uetd_ini_line){.kind = UETD_INI_MALFORMED};
    *end = '\0';
    if (is_section)
        return (struct uetd_ini_line){UETD_INI_SECTION, uetd_text_trim(line + 1), NULL};
    return (struct uetd_ini_line){UETD_INI_KEY, uetd_text_trim(line), uetd_text_trim(end + 1)};
}
