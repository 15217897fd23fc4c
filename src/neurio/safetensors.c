#include "neurio/safetensors.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* jsmn only cuts the text into tokens, and so allocates nothing that could fail. */
#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 1 << 20, MOST_TOKENS = 4096, ABSENT = -1 };

struct safetensors_header {
    const char *text;
    int count;
    jsmntok_t tokens[MOST_TOKENS]; /* a key that was taken has no type */
};

static const char METADATA[] = "__metadata__";

bool dinekf_safetensors_fail(const safetensors *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (file->message)
        (void)vsnprintf(file->message, file->message_size, format, arguments);
    va_end(arguments);
    return false;
}

static uint64_t little_endian(const unsigned char *bytes, size_t count) {
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

dinekf_status dinekf_safetensors_open(safetensors *file, const void *image, size_t size) {
    file->header = NULL;
    const uint64_t length = size < LENGTH_BYTES ? UINT64_MAX : little_endian(image, LENGTH_BYTES);
    if (length > LONGEST_HEADER || length > size - LENGTH_BYTES) {
        dinekf_safetensors_fail(file, "the header is cut short, or this is no safetensors file");
        return DINEKF_BAD_WEIGHTS;
    }
    safetensors_header *header = file->header = malloc(sizeof *header);
    if (!header) {
        dinekf_safetensors_fail(file, "%s", dinekf_status_message(DINEKF_NO_MEMORY));
        return DINEKF_NO_MEMORY;
    }
    jsmn_parser parser;
    jsmn_init(&parser);
    header->text = (const char *)image + LENGTH_BYTES;
    header->count = jsmn_parse(&parser, header->text, (size_t)length, header->tokens, MOST_TOKENS);
    if (header->count < 1 || header->tokens->type != JSMN_OBJECT) {
        dinekf_safetensors_fail(file, "the header is no JSON object of up to %d parts",
                                MOST_TOKENS);
        return DINEKF_BAD_WEIGHTS;
    }
    file->data = (const unsigned char *)header->text + length;
    file->data_size = size - LENGTH_BYTES - (size_t)length;
    return DINEKF_OK;
}

void dinekf_safetensors_close(safetensors *file) {
    free(file->header);
    file->header = NULL;
}

/* Empty for a token that is absent, and cut to the room. */
static const char *text_of(const safetensors_header *header, int index,
                           char text[SAFETENSORS_TEXT]) {
    const jsmntok_t token = index == ABSENT ? (jsmntok_t){0} : header->tokens[index];
    (void)snprintf(text, SAFETENSORS_TEXT, "%.*s", token.end - token.start,
                   header->text + token.start);
    return text;
}

/* The token of the key's value. Null finds any key. */
static int member(const safetensors_header *header, int object, const char *key) {
    for (int i = object + 1; object != ABSENT && i + 1 < header->count; i++) {
        const jsmntok_t *token = &header->tokens[i];
        const size_t length = (size_t)(token->end - token->start);
        if (token->parent == object && token->type == JSMN_STRING && token[1].parent == i &&
            (!key || (length == strlen(key) && !memcmp(header->text + token->start, key, length))))
            return i + 1;
    }
    return ABSENT;
}

/* The length of an array of up to two whole numbers, or ABSENT if it is anything else. */
static int read_numbers(const safetensors_header *header, int array,
                        unsigned long long numbers[2]) {
    const jsmntok_t *token = &header->tokens[array == ABSENT ? 0 : array];
    if (token->type != JSMN_ARRAY || token->size > 2)
        return ABSENT;
    for (int i = 0; i < token->size; i++) {
        char text[SAFETENSORS_TEXT], *end;
        numbers[i] = strtoull(text_of(header, array + 1 + i, text), &end, 10);
        if (token[1 + i].type != JSMN_PRIMITIVE || *text == '-' || *end)
            return ABSENT;
    }
    return token->size;
}

const char *dinekf_safetensors_metadata(const safetensors *file, const char *key,
                                        char text[SAFETENSORS_TEXT]) {
    return text_of(file->header, member(file->header, member(file->header, 0, METADATA), key),
                   text);
}

static float decode(const unsigned char *bytes, size_t width) {
    uint32_t bits = (uint32_t)little_endian(bytes, width);
    float scale = 1, value;
    if (width == 2) {
        if ((bits & 0x7c00) == 0x7c00)
            return NAN;
        /* Put the fields in a float's places; the scale makes up for the exponent's bias. */
        bits = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
        scale = 0x1p112F;
    }
    memcpy(&value, &bits, sizeof value);
    return value * scale;
}

bool dinekf_safetensors_take(safetensors *file, const char *name, int rows, int columns,
                             size_t panel, float *out) {
    safetensors_header *header = file->header;
    const int entry = member(header, 0, name);
    if (entry == ABSENT)
        return dinekf_safetensors_fail(file, "tensor %s is missing", name);
    char type[SAFETENSORS_TEXT];
    unsigned long long shape[2] = {0}, offsets[2] = {0};
    const int shape_token = member(header, entry, "shape");
    if (!*text_of(header, member(header, entry, "dtype"), type) || shape_token == ABSENT ||
        read_numbers(header, member(header, entry, "data_offsets"), offsets) != 2)
        return dinekf_safetensors_fail(file, "tensor %s has a malformed entry", name);
    if (strcmp(type, "F32") != 0 && strcmp(type, "F16") != 0)
        return dinekf_safetensors_fail(file, "tensor %s must be F32 or F16, not %s", name, type);
    if (read_numbers(header, shape_token, shape) != (columns ? 2 : 1) ||
        shape[0] != (unsigned)rows || shape[1] != (unsigned)columns)
        return columns ? dinekf_safetensors_fail(file, "tensor %s must have the shape [%d, %d]",
                                                 name, rows, columns)
                       : dinekf_safetensors_fail(file, "tensor %s must have the shape [%d]", name,
                                                 rows);

    const size_t width = strcmp(type, "F32") == 0 ? 4 : 2;
    const size_t height = (size_t)rows, length = columns ? (size_t)columns : 1;
    if (offsets[1] < offsets[0] || offsets[1] - offsets[0] != height * length * width)
        return dinekf_safetensors_fail(file, "tensor %s has offsets that do not fit its shape",
                                       name);
    if (offsets[1] > file->data_size)
        return dinekf_safetensors_fail(file, "tensor %s is cut short", name);
    const unsigned char *bytes = file->data + offsets[0];
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < length; column++, bytes += width) {
            const float value = out[(row / panel * length + column) * panel + row % panel] =
                decode(bytes, width);
            if (!isfinite(value))
                return dinekf_safetensors_fail(file, "tensor %s holds NaN or infinity", name);
        }
    header->tokens[entry - 1].type = JSMN_UNDEFINED;
    return true;
}

bool dinekf_safetensors_all_taken(safetensors *file) {
    safetensors_header *header = file->header;
    const int metadata = member(header, 0, METADATA);
    if (metadata != ABSENT)
        header->tokens[metadata - 1].type = JSMN_UNDEFINED;
    const int spare = member(header, 0, NULL);
    char name[SAFETENSORS_TEXT];
    return spare == ABSENT || dinekf_safetensors_fail(file, "tensor %s is no part of the network",
                                                      text_of(header, spare - 1, name));
}
