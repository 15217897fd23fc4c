#include "fusion/packet.h"

enum { FORMAT_VERSION = 1, CHECKED_BYTES = DINEKF_PACKET_SIZE - 2, AGE_UNIT_NS = 50000 };

#define POSITION_UNIT (1.0 / 4096)
#define VELOCITY_UNIT (1.0 / 128)
#define ACCELERATION_UNIT 0.25
#define CORRELATION_UNIT (1.0 / 32767)

/* A sigma is 2^(code / steps - 12). */
enum { LEAST_SIGMA_EXPONENT = -12, FINE_STEPS = 2048, COARSE_STEPS = 8 };

/* CRC-16/CCITT-FALSE */
static uint16_t checksum(const uint8_t *bytes, size_t length) {
    unsigned crc = 0xFFFF;
    for (size_t i = 0; i < length; i++) {
        unsigned x = (crc >> 8 ^ bytes[i]) & 0xFF;
        x ^= x >> 4;
        crc = (crc << 8 ^ x << 12 ^ x << 5 ^ x) & 0xFFFF;
    }
    return (uint16_t)crc;
}

typedef struct {
    uint8_t *at;
    bool fits;
} writer;

static void put(writer *out, uint64_t value, int width) {
    for (int i = 0; i < width; i++)
        *out->at++ = (uint8_t)(value >> 8 * i);
}

static void put_signed(writer *out, double units, int width) {
    const bool fits = fabs(units) < (double)((INT64_C(1) << (8 * width - 1)) - 1) + 0.5;
    out->fits &= fits;
    put(out, fits ? (uint64_t)(int64_t)(units + copysign(0.5, units)) : 0, width);
}

static void put_vector(writer *out, vec3 v, double per_unit, int width) {
    put_signed(out, (double)v.x * per_unit, width);
    put_signed(out, (double)v.y * per_unit, width);
    put_signed(out, (double)v.z * per_unit, width);
}

static void put_sigma(writer *out, real sigma, int steps, int width) {
    const real octaves = real_log(sigma) * REAL(1.4426950408889634) - LEAST_SIGMA_EXPONENT;
    const real code = octaves < 0 ? 0 : octaves * (real)steps + 1;
    out->fits &= code < (real)(1 << 8 * width);
    put(out, out->fits ? (uint32_t)code : 0, width);
}

static uint64_t take(const uint8_t **at, int width) {
    uint64_t value = 0;
    for (int i = 0; i < width; i++)
        value |= (uint64_t) * (*at)++ << 8 * i;
    return value;
}

static double take_signed(const uint8_t **at, int width) {
    const uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (double)((int64_t)(take(at, width) ^ sign) - (int64_t)sign);
}

static vec3 take_vector(const uint8_t **at, double unit, int width) {
    double v[3];
    for (int i = 0; i < 3; i++)
        v[i] = take_signed(at, width) * unit;
    return vec3_load(v);
}

static real take_sigma(const uint8_t **at, int steps, int width) {
    const real octaves = (real)(uint32_t)take(at, width) / (real)steps + LEAST_SIGMA_EXPONENT;
    return real_exp(octaves * REAL(0.6931471805599453));
}

/* Rounding a sigma up by a fraction f moves its two covariances by up to 2 f. Widening each
 * variance by more than all such moves keeps the decoded matrix above the true one. */
static void put_covariance(writer *out, sym3 c) {
    const real widening = 1 + REAL(4.0) / FINE_STEPS,
               rounding = REAL(POSITION_UNIT * POSITION_UNIT);
    const real x = real_sqrt(c.xx * widening + rounding), y = real_sqrt(c.yy * widening + rounding),
               z = real_sqrt(c.zz * widening + rounding);
    put_sigma(out, x, FINE_STEPS, 2);
    put_sigma(out, y, FINE_STEPS, 2);
    put_sigma(out, z, FINE_STEPS, 2);
    put_vector(out, (vec3){c.xy / (x * y), c.xz / (x * z), c.yz / (y * z)}, 1 / CORRELATION_UNIT,
               2);
}

static bool take_covariance(const uint8_t **at, sym3 *c) {
    const real x = take_sigma(at, FINE_STEPS, 2), y = take_sigma(at, FINE_STEPS, 2);
    const real z = take_sigma(at, FINE_STEPS, 2);
    const vec3 r = take_vector(at, CORRELATION_UNIT, 2);
    *c = (sym3){x * x, r.x * x * y, r.y * x * z, y * y, r.z * y * z, z * z};
    return real_abs(r.x) < 1 && mat3_determinant(sym3_unpack((sym3){1, r.x, r.y, 1, r.z, 1})) > 0;
}

dinekf_status dinekf_packet_encode(const peer_state *state, uint8_t bytes[DINEKF_PACKET_SIZE]) {
    const uint32_t age = ((uint32_t)state->age_ns + AGE_UNIT_NS / 2) / AGE_UNIT_NS;
    writer out = {bytes, state->age_ns >= 0 && state->age_ns <= (int64_t)UINT16_MAX * AGE_UNIT_NS};
    put(&out, FORMAT_VERSION, 1);
    put(&out, state->hops, 1);
    put(&out, state->robot, 4);
    put(&out, state->radio, 4);
    put(&out, state->boot, 2);
    put(&out, state->sequence, 2);
    put(&out, age, 2);
    for (int i = 0; i < 3; i++)
        put_signed(&out, state->position[i] / POSITION_UNIT, 5);
    put_vector(&out, state->velocity, 1 / VELOCITY_UNIT, 2);
    const real most = REAL(127 * ACCELERATION_UNIT);
    const vec3 a = state->acceleration;
    put_vector(&out,
               (vec3){real_clamp(a.x, -most, most), real_clamp(a.y, -most, most),
                      real_clamp(a.z, -most, most)},
               1 / ACCELERATION_UNIT, 1);
    put_covariance(&out, state->position_covariance);
    put_sigma(&out, state->velocity_sigma + REAL(VELOCITY_UNIT), COARSE_STEPS, 1);
    put_signed(&out, (double)state->offset / POSITION_UNIT, 3);
    put(&out, checksum(bytes, CHECKED_BYTES), 2);
    return out.fits ? DINEKF_OK : DINEKF_OUT_OF_BOUNDS;
}

dinekf_status dinekf_packet_decode(const uint8_t *bytes, size_t length, peer_state *state) {
    if (length > 0 && bytes[0] > FORMAT_VERSION)
        return DINEKF_UNSUPPORTED_FORMAT;
    if (length < DINEKF_PACKET_SIZE || bytes[0] != FORMAT_VERSION)
        return DINEKF_BAD_PACKET;
    const uint8_t *at = bytes + 1;
    state->hops = (uint8_t)take(&at, 1);
    state->robot = (uint32_t)take(&at, 4);
    state->radio = (uint32_t)take(&at, 4);
    state->boot = (uint16_t)take(&at, 2);
    state->sequence = (uint16_t)take(&at, 2);
    state->age_ns = (int64_t)take(&at, 2) * AGE_UNIT_NS;
    for (int i = 0; i < 3; i++)
        state->position[i] = take_signed(&at, 5) * POSITION_UNIT;
    state->velocity = take_vector(&at, VELOCITY_UNIT, 2);
    state->acceleration = take_vector(&at, ACCELERATION_UNIT, 1);
    const bool definite = take_covariance(&at, &state->position_covariance);
    state->velocity_sigma = take_sigma(&at, COARSE_STEPS, 1);
    state->offset = (real)(take_signed(&at, 3) * POSITION_UNIT);
    const bool intact = take(&at, 2) == checksum(bytes, CHECKED_BYTES);
    return definite && intact && state->hops <= NO_ANCHOR_HOPS ? DINEKF_OK : DINEKF_BAD_PACKET;
}
