"""The header's codes and flags. dinekf.h says what each one means."""

from enum import IntEnum, IntFlag

from dinekf._native import lib, text_of


class Status(IntEnum):
    """Why a call failed."""

    OK = lib.DINEKF_OK
    NULL_ARGUMENT = lib.DINEKF_NULL_ARGUMENT
    BAD_STRUCT_SIZE = lib.DINEKF_BAD_STRUCT_SIZE
    NOT_FINITE = lib.DINEKF_NOT_FINITE
    OUT_OF_BOUNDS = lib.DINEKF_OUT_OF_BOUNDS
    NO_MEMORY = lib.DINEKF_NO_MEMORY
    BUFFER_TOO_SMALL = lib.DINEKF_BUFFER_TOO_SMALL
    CAPACITY_EXCEEDED = lib.DINEKF_CAPACITY_EXCEEDED
    UNKNOWN_SETTING = lib.DINEKF_UNKNOWN_SETTING
    UNKNOWN_ID = lib.DINEKF_UNKNOWN_ID
    DUPLICATE_ID = lib.DINEKF_DUPLICATE_ID
    BAD_RANGE = lib.DINEKF_BAD_RANGE
    BAD_SIGMA = lib.DINEKF_BAD_SIGMA
    BAD_DIRECTION = lib.DINEKF_BAD_DIRECTION
    BAD_COVARIANCE = lib.DINEKF_BAD_COVARIANCE
    TOO_OLD = lib.DINEKF_TOO_OLD
    TOO_NEW = lib.DINEKF_TOO_NEW
    NOT_READY = lib.DINEKF_NOT_READY
    ALREADY_RUNNING = lib.DINEKF_ALREADY_RUNNING
    BAD_PACKET = lib.DINEKF_BAD_PACKET
    UNSUPPORTED_FORMAT = lib.DINEKF_UNSUPPORTED_FORMAT
    BAD_WEIGHTS = lib.DINEKF_BAD_WEIGHTS
    UNREADABLE_FILE = lib.DINEKF_UNREADABLE_FILE
    DUPLICATE_PACKET = lib.DINEKF_DUPLICATE_PACKET
    OWN_PACKET = lib.DINEKF_OWN_PACKET
    STALE_PEER = lib.DINEKF_STALE_PEER
    BAD_LINK = lib.DINEKF_BAD_LINK
    BAD_IMU = lib.DINEKF_BAD_IMU

    @property
    def message(self) -> str:
        """What it means, in words."""
        return text_of(lib.dinekf_status_message(self))


class Verdict(IntEnum):
    """What became of a measurement."""

    USED = lib.DINEKF_USED
    REFLECTED = lib.DINEKF_REFLECTED
    REJECTED = lib.DINEKF_REJECTED
    DEGENERATE = lib.DINEKF_DEGENERATE
    NOT_NEEDED = lib.DINEKF_NOT_NEEDED
    KEPT_FOR_START = lib.DINEKF_KEPT_FOR_START


class FusionRule(IntEnum):
    """The values of the setting `fusion_rule`."""

    INVERSE = lib.DINEKF_FUSION_INVERSE
    SPLIT = lib.DINEKF_FUSION_SPLIT
    PAPER = lib.DINEKF_FUSION_PAPER
    INDEPENDENT = lib.DINEKF_FUSION_INDEPENDENT
    NONE = lib.DINEKF_FUSION_NONE


class LinkKind(IntEnum):
    """Kinds of measurement."""

    POSITION = lib.DINEKF_LINK_POSITION
    HEIGHT = lib.DINEKF_LINK_HEIGHT
    WORLD_VELOCITY = lib.DINEKF_LINK_WORLD_VELOCITY
    BODY_VELOCITY = lib.DINEKF_LINK_BODY_VELOCITY
    STANDSTILL = lib.DINEKF_LINK_STANDSTILL
    HEADING = lib.DINEKF_LINK_HEADING
    ANCHOR_RANGE = lib.DINEKF_LINK_ANCHOR_RANGE
    TDOA = lib.DINEKF_LINK_TDOA
    PEER_RANGE = lib.DINEKF_LINK_PEER_RANGE
    PEER_BEARING = lib.DINEKF_LINK_PEER_BEARING


class Placement(IntEnum):
    """How well the network knows a robot."""

    UNPLACED = lib.DINEKF_NEURIO_UNPLACED
    ROUGH = lib.DINEKF_NEURIO_ROUGH
    PLACED = lib.DINEKF_NEURIO_PLACED


class Validity(IntFlag):
    """Which parts of an estimate can be relied on."""

    POSITION_VALID = lib.DINEKF_POSITION_VALID
    VELOCITY_VALID = lib.DINEKF_VELOCITY_VALID
    HEADING_VALID = lib.DINEKF_HEADING_VALID
    DEAD_RECKONING = lib.DINEKF_DEAD_RECKONING
    FROM_NETWORK = lib.DINEKF_FROM_NETWORK


class Waiting(IntFlag):
    """What start-up still needs."""

    FOR_IMU = lib.DINEKF_WAITING_FOR_IMU
    FOR_POSITION = lib.DINEKF_WAITING_FOR_POSITION
    FOR_AGREEMENT = lib.DINEKF_WAITING_FOR_AGREEMENT
    FOR_MOTION = lib.DINEKF_WAITING_FOR_MOTION

    @property
    def messages(self) -> list[str]:
        """A sentence for each flag that is set."""
        return [text_of(lib.dinekf_waiting_message(flag)) for flag in Waiting if flag & self]


class Fault(IntFlag):
    """What is wrong at present."""

    ACCEL_ZERO = lib.DINEKF_FAULT_ACCEL_ZERO
    ACCEL_IN_G = lib.DINEKF_FAULT_ACCEL_IN_G
    ACCEL_SCALE = lib.DINEKF_FAULT_ACCEL_SCALE
    GYRO_IN_DEGREES = lib.DINEKF_FAULT_GYRO_IN_DEGREES
    ACCEL_CLIPPED = lib.DINEKF_FAULT_ACCEL_CLIPPED
    IMU_GAP = lib.DINEKF_FAULT_IMU_GAP
    CLOCK_REWOUND = lib.DINEKF_FAULT_CLOCK_REWOUND
    SUSPECT_LINK = lib.DINEKF_FAULT_SUSPECT_LINK

    @property
    def messages(self) -> list[str]:
        """A sentence for each flag that is set."""
        return [text_of(lib.dinekf_fault_message(flag)) for flag in Fault if flag & self]
