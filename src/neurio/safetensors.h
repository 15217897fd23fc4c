/* Reads tensors from an untrusted safetensors image. */
#ifndef DINEKF_NEURIO_SAFETENSORS_H
#define DINEKF_NEURIO_SAFETENSORS_H

#include <stdbool.h>

#include "dinekf/dinekf.h"

enum { SAFETENSORS_TEXT = 64 };

typedef struct safetensors_header safetensors_header;

typedef struct {
    safetensors_header *header;
    const unsigned char *data;
    size_t data_size;
    char *message; /* gets the cause of a failure, unless null */
    size_t message_size;
} safetensors;

/* Sets the message, and is false. */
bool dinekf_safetensors_fail(const safetensors *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Only the message fields need be set. Close the file even if this fails. */
dinekf_status dinekf_safetensors_open(safetensors *file, const void *image, size_t size);
void dinekf_safetensors_close(safetensors *file);

/* The empty string if the file has no such key. */
const char *dinekf_safetensors_metadata(const safetensors *file, const char *key,
                                        char text[SAFETENSORS_TEXT]);

/* Copies out a finite F32 or F16 matrix, with each `panel` rows transposed. `columns` is 0 for a
 * vector. */
bool dinekf_safetensors_take(safetensors *file, const char *name, int rows, int columns,
                             size_t panel, float *out);

/* Fails if a tensor was never taken. */
bool dinekf_safetensors_all_taken(safetensors *file);

#endif
