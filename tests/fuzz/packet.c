/* Any bytes as a packet, and then as one with a right checksum, into a running filter. */
#include "fuzz.h"

static const double STILL[3] = {0}, UP[3] = {0, 0, 9.81};

static void mend_checksum(uint8_t packet[DINEKF_PACKET_SIZE]) {
    unsigned crc = 0xFFFF;
    for (int i = 0; i < DINEKF_PACKET_SIZE - 2; i++) {
        crc ^= (unsigned)packet[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xFFFF;
    }
    packet[DINEKF_PACKET_SIZE - 2] = (uint8_t)crc;
    packet[DINEKF_PACKET_SIZE - 1] = (uint8_t)(crc >> 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dinekf_filter *filter;
    dinekf_estimate estimate = {.size = sizeof estimate};
    INSIST(!dinekf_filter_create(1,
                                 &(dinekf_filter_capacity){sizeof(dinekf_filter_capacity),
                                                           .peers = 2, .links = 16, .history = 16},
                                 &filter));
    dinekf_filter_set(filter, "fusion_rule", (double)(size % 3));
    dinekf_filter_start(filter, &(dinekf_start){sizeof(dinekf_start), .quaternion = {0, 0, 0, 1}});
    dinekf_filter_add_imu(filter, 0, STILL, UP);
    dinekf_filter_add_packet(filter, 0, data, size);
    for (int64_t time_ns = 0; size >= DINEKF_PACKET_SIZE; time_ns += 300000000) {
        uint8_t packet[DINEKF_PACKET_SIZE];
        memcpy(packet, data, sizeof packet);
        data += sizeof packet;
        size -= sizeof packet;
        mend_checksum(packet);
        uint32_t radio = 0;
        for (int i = 0; i < 4; i++)
            radio |= (uint32_t)packet[6 + i] << 8 * i;
        dinekf_filter_add_imu(filter, time_ns, STILL, UP);
        dinekf_filter_add_packet(filter, time_ns, packet, sizeof packet);
        dinekf_filter_add_range(filter, time_ns, 1, radio, 3, DINEKF_DEFAULT_SIGMA, NULL);
        dinekf_filter_add_bearing(filter, time_ns, radio, (double[]){1, 0, 0}, 0.01, NULL);
        INSIST(!dinekf_filter_estimate(filter, &estimate));
        insist_sound(&estimate);
    }
    dinekf_filter_destroy(filter);
    return 0;
}
