/* Weights files: sound ones load, and damaged ones are refused by name. */
#include <stdlib.h>

#include "harness.h"
#include "neurio/safetensors.h"
#include "neurio/weights.h"

enum { LENGTH_BYTES = 8 };

static char message[256];

/* A copy of the built-in file at an odd address, with a zero after it. */
static char *odd_copy(void) {
    char *memory = calloc(dinekf_default_weights_size + 2, 1);
    memcpy(memory + 1, dinekf_default_weights, dinekf_default_weights_size);
    return memory + 1;
}

static size_t header_end(void) {
    return LENGTH_BYTES + dinekf_default_weights[0] + 256 * (size_t)dinekf_default_weights[1];
}

/* Frees the copy. */
static dinekf_status load(char *copy, size_t size) {
    dinekf_neurio_weights *weights = NULL;
    const dinekf_status status =
        dinekf_neurio_weights_from_memory(copy, size, &weights, message, sizeof message);
    REQUIRE((status == DINEKF_OK) == (weights != NULL), "a failure must leave the pointer alone");
    dinekf_neurio_weights_destroy(weights);
    free(copy - 1);
    return status;
}

#define ASSERT_SAYS(text) REQUIRE(strstr(message, text), "the message was: %s", message)

START_TEST(the_shipped_file_loads_unaligned_and_from_disk) {
    ck_assert_uint_lt(dinekf_default_weights_size, 4000000);
    ASSERT_OK(load(odd_copy(), dinekf_default_weights_size));
    dinekf_neurio_weights *weights;
    ASSERT_OK(dinekf_neurio_weights_from_file("models/neurio.safetensors", &weights, NULL, 0));
    dinekf_neurio_weights_destroy(weights);
}
END_TEST

START_TEST(files_that_are_no_weights_are_refused) {
    static const struct {
        const char *path, *says;
        dinekf_status status;
    } CASES[] = {{"models/absent", "models/absent", DINEKF_UNREADABLE_FILE},
                 {"models", "cannot read models", DINEKF_UNREADABLE_FILE},
                 {"CMakeLists.txt", "no safetensors file", DINEKF_BAD_WEIGHTS},
                 {"/dev/zero", "over 16 MiB", DINEKF_BAD_WEIGHTS}};
    dinekf_neurio_weights *weights;
    ASSERT_STATUS(
        dinekf_neurio_weights_from_file(CASES[_i].path, &weights, message, sizeof message),
        CASES[_i].status);
    ASSERT_SAYS(CASES[_i].says);
}
END_TEST

START_TEST(a_file_cut_short_is_refused) {
    const size_t sizes[] = {0, 7, header_end() - 1, header_end(), dinekf_default_weights_size - 1};
    ASSERT_STATUS(load(odd_copy(), sizes[_i]), DINEKF_BAD_WEIGHTS);
    ASSERT_SAYS("cut short");
    ASSERT_SAYS(_i < 3 ? "header" : "tensor ");
}
END_TEST

START_TEST(a_nan_is_refused_with_its_tensor) {
    char *copy = odd_copy();
    const char *offsets = strstr(strstr(copy + LENGTH_BYTES, "\"head.own.bias\""), "offsets\":[");
    copy[header_end() + strtoul(strchr(offsets, '[') + 1, NULL, 10) + 1] = 0x7e;
    ASSERT_STATUS(load(copy, dinekf_default_weights_size), DINEKF_BAD_WEIGHTS);
    ASSERT_SAYS("tensor head.own.bias holds NaN");
}
END_TEST

START_TEST(an_edited_header_is_refused_with_the_cause) {
    static const struct {
        const char *after, *old, *new, *says;
        dinekf_status status;
    } EDITS[] = {
        {"imu.state.weight", "[96,32]", "[32,96]", "imu.state.weight must have the shape [96, 32]",
         DINEKF_BAD_WEIGHTS},
        {"imu.input.bias", "F16", "I16", "imu.input.bias must be F32 or F16", DINEKF_BAD_WEIGHTS},
        {"imu.input.bias", "F16", "F32", "imu.input.bias has offsets", DINEKF_BAD_WEIGHTS},
        {"imu.input.bias", "shape", "shave", "imu.input.bias has a malformed", DINEKF_BAD_WEIGHTS},
        {"{", "head.read.bias", "head.reed.bias", "head.read.bias is missing", DINEKF_BAD_WEIGHTS},
        {"{", "{", "[", "no JSON object", DINEKF_BAD_WEIGHTS},
        {"{", "dinekf-neurio", "another-model", "format is not", DINEKF_BAD_WEIGHTS},
        {"format_version", "1", "9", "format_version is '9'", DINEKF_UNSUPPORTED_FORMAT}};
    char *copy = odd_copy();
    char *place = strstr(strstr(copy + LENGTH_BYTES, EDITS[_i].after), EDITS[_i].old);
    for (const char *letter = EDITS[_i].new; *letter; letter++)
        *place++ = *letter;
    ASSERT_STATUS(load(copy, dinekf_default_weights_size), EDITS[_i].status);
    ASSERT_SAYS(EDITS[_i].says);
}
END_TEST

START_TEST(any_damage_to_the_header_is_refused_or_harmless) {
    random_source random = random_seeded(1);
    int refused = 0;
    for (int round = 0; round < 40; round++) {
        char *copy = odd_copy();
        copy[random_bits(&random) % header_end()] = "0123456789-\",]"[random_bits(&random) % 14];
        refused += load(copy, dinekf_default_weights_size) != DINEKF_OK;
    }
    ck_assert_int_ge(refused, 35);
}
END_TEST

START_TEST(both_number_types_decode_exactly_and_a_spare_tensor_is_named) {
    static const char HEADER[] =
        "{\"half\":{\"dtype\":\"F16\",\"shape\":[2,2],\"data_offsets\":[0,8]},"
        "\"single\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[8,12]}}";
    static const unsigned char DATA[] = {0, 0x3c, 0, 0xc1, 1, 0, 0xff, 0x7b, 0, 0, 0x20, 0xbe};
    unsigned char image[LENGTH_BYTES + sizeof HEADER - 1 + sizeof DATA] = {sizeof HEADER - 1};
    memcpy(image + LENGTH_BYTES, HEADER, sizeof HEADER - 1);
    memcpy(image + sizeof image - sizeof DATA, DATA, sizeof DATA);
    safetensors file = {.message = message, .message_size = sizeof message};
    float values[4];
    ASSERT_OK(dinekf_safetensors_open(&file, image, sizeof image));
    ck_assert(dinekf_safetensors_take(&file, "half", 2, 2, 2, values));
    ck_assert(values[0] == 1 && values[2] == -2.5F && values[1] == 0x1p-24F && values[3] == 65504);
    ck_assert(!dinekf_safetensors_all_taken(&file));
    ASSERT_SAYS("tensor single is no part");
    ck_assert(dinekf_safetensors_take(&file, "single", 1, 0, 1, values) && values[0] == -0.15625F);
    ck_assert(dinekf_safetensors_all_taken(&file));
    dinekf_safetensors_close(&file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_shipped_file_loads_unaligned_and_from_disk);
    tcase_add_loop_test(tests, files_that_are_no_weights_are_refused, 0, 4);
    tcase_add_loop_test(tests, a_file_cut_short_is_refused, 0, 5);
    tcase_add_test(tests, a_nan_is_refused_with_its_tensor);
    tcase_add_loop_test(tests, an_edited_header_is_refused_with_the_cause, 0, 8);
    tcase_add_test(tests, any_damage_to_the_header_is_refused_or_harmless);
    tcase_add_test(tests, both_number_types_decode_exactly_and_a_spare_tensor_is_named);
}
