#include "support/kalibr.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "support/decimal.h"

enum { LARGEST_FILE = 1 << 16 };

static const char *const NAMES[KALIBR_SETTINGS] = {
    "accelerometer_noise_density", "accelerometer_random_walk", "gyroscope_noise_density",
    "gyroscope_random_walk"};

static bool read_text(const char *path, char text[LARGEST_FILE + 1], failure *why) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(why, "cannot open %s: %s", path, strerror(errno));
    const size_t length = fread(text, 1, LARGEST_FILE + 1, file);
    const bool ok = !ferror(file) || FAIL(why, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    if (ok && (length > LARGEST_FILE || memchr(text, 0, length)))
        return FAIL(why, "%s is not UTF-8 text of at most %d bytes", path, LARGEST_FILE);
    text[ok ? length : 0] = 0;
    return ok;
}

static void blank_comments(char *text) {
    for (char *comment = text; (comment = strchr(comment, '#'));)
        memset(comment, ' ', strcspn(comment, "\r\n"));
}

/* What follows the next `name:`, or null. */
static const char *after_key(const char *text, const char *from, const char *name) {
    for (const char *key = from; (key = strstr(key, name)); key++) {
        const char *colon = key + strlen(name);
        colon += strspn(colon, " \t\"'");
        if (*colon == ':' && (key == text || !(isalnum((unsigned char)key[-1]) || key[-1] == '_')))
            return colon + 1;
    }
    return NULL;
}

static bool read_setting(const char *path, const char *text, setting_choice *choice, failure *why) {
    const char *value = after_key(text, text, choice->name);
    if (!value)
        return FAIL(why, "%s has no %s; it must be Kalibr's IMU file", path, choice->name);
    if (after_key(text, value, choice->name))
        return FAIL(why, "%s has %s twice; keep one IMU's figures", path, choice->name);
    value += strspn(value, " \t\"'\xC2\xA0"); /* with the no-break space of pasted text */
    size_t length = strcspn(value, " \t\r\n\"'}");
    length -= length && value[length - 1] == ',';
    decimal number;
    const bool is_number = decimal_parse(value, length, &number) && number.mark != ',';
    choice->value = decimal_value(number);
    return is_number || FAIL(why, "%s, %s: \"%.*s\" is not a number", path, choice->name,
                             (int)(length < 40 ? length : 40), value);
}

bool kalibr_read(const char *path, setting_choice choices[KALIBR_SETTINGS], failure *why) {
    char text[LARGEST_FILE + 1];
    if (!read_text(path, text, why))
        return false;
    blank_comments(text);
    for (int i = 0; i < KALIBR_SETTINGS; i++) {
        choices[i].name = NAMES[i];
        if (!read_setting(path, text, &choices[i], why))
            return false;
    }
    return true;
}
