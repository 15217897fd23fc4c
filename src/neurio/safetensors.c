#include "neurio/safetensors.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH_BYTES = 8, LONGEST_HEADER = 1 << 20 };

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

bool dinekf_safetensors_open(safetensors *file, const void *image, size_t size) {
    file->header = NULL;
    const uint64_t length = size < LENGTH_BYTES ? UINT64_MAX : little_endian(image, LENGTH_BYTES);
    if (length > LONGEST_HEADER || length > size - LENGTH_BYTES)
        return dinekf_safetensors_fail(file,
                                       "the header is cut short, or this is no safetensors file");
    const char *text = (const char *)image + LENGTH_BYTES;
    json_error_t error;
    file->header = json_loadb(text, (size_t)length, JSON_REJECT_DUPLICATES, &error);
    if (!json_is_object(file->header))
        return dinekf_safetensors_fail(file, "the header is no JSON object: %s", error.text);
    file->data = (const unsigned char *)text + length;
    file->data_size = size - LENGTH_BYTES - (size_t)length;
    return true;
}

void dinekf_safetensors_close(safetensors *file) {
    json_decref(file->header);
    file->header = NULL;
}

const char *dinekf_safetensors_metadata(const safetensors *file, const char *key) {
    const char *value =
        json_string_value(json_object_get(json_object_get(file->header, METADATA), key));
    return value ? value : "";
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

static bool has_shape(json_t *shape, int rows, int columns) {
    return json_array_size(shape) == (columns ? 2U : 1U) &&
           json_integer_value(json_array_get(shape, 0)) == rows &&
           json_integer_value(json_array_get(shape, 1)) == columns;
}

bool dinekf_safetensors_take(safetensors *file, const char *name, int rows, int columns,
                             size_t panel, float *out) {
    json_t *entry = json_object_get(file->header, name), *shape = NULL;
    const char *type = "";
    json_int_t begin = 0, end = 0;
    if (!entry)
        return dinekf_safetensors_fail(file, "tensor %s is missing", name);
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &begin, &end))
        return dinekf_safetensors_fail(file, "tensor %s has a malformed entry", name);
    if (strcmp(type, "F32") != 0 && strcmp(type, "F16") != 0)
        return dinekf_safetensors_fail(file, "tensor %s must be F32 or F16, not %s", name, type);
    if (!has_shape(shape, rows, columns))
        return columns ? dinekf_safetensors_fail(file, "tensor %s must have the shape [%d, %d]",
                                                 name, rows, columns)
                       : dinekf_safetensors_fail(file, "tensor %s must have the shape [%d]", name,
                                                 rows);

    const size_t width = strcmp(type, "F32") == 0 ? 4 : 2;
    const size_t height = (size_t)rows, length = columns ? (size_t)columns : 1;
    if (begin < 0 || end < begin || (uint64_t)(end - begin) != height * length * width)
        return dinekf_safetensors_fail(file, "tensor %s has offsets that do not fit its shape",
                                       name);
    if ((uint64_t)end > file->data_size)
        return dinekf_safetensors_fail(file, "tensor %s is cut short", name);
    const unsigned char *bytes = file->data + begin;
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < length; column++, bytes += width) {
            const float value = out[(row / panel * length + column) * panel + row % panel] =
                decode(bytes, width);
            if (!isfinite(value))
                return dinekf_safetensors_fail(file, "tensor %s holds NaN or infinity", name);
        }
    json_object_del(file->header, name);
    return true;
}

bool dinekf_safetensors_all_taken(safetensors *file) {
    json_object_del(file->header, METADATA);
    const char *name = json_object_iter_key(json_object_iter(file->header));
    return !name || dinekf_safetensors_fail(file, "tensor %s is no part of the network", name);
}
