// The peer: a right-invariant filter with IMU biases, written as a careful Eigen user would.
// Every size is fixed, nothing allocates, and it has no outlier handling or history.
#include <Eigen/Dense>

#include "flight.h"

namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Matrix15 = Eigen::Matrix<double, 15, 15>;
using Vector15 = Eigen::Matrix<double, 15, 1>;

Matrix3d skew(const Vector3d &v) {
    Matrix3d m;
    m << 0, -v.z(), v.y(), v.z(), 0, -v.x(), -v.y(), v.x(), 0;
    return m;
}

Matrix3d rotation_of(const Vector3d &turn) {
    const double angle = turn.norm();
    return angle < 1e-12 ? Matrix3d::Identity()
                         : Eigen::AngleAxisd(angle, turn / angle).toRotationMatrix();
}

class Filter {
  public:
    explicit Filter(const flight &input)
        : rotation(Eigen::Quaterniond(input.quaternion)), velocity(input.velocity),
          position(input.position) {
    }

    void step(const Vector3d &gyro, const Vector3d &accel, double dt) {
        const Vector3d gravity(0, 0, -9.81);
        Eigen::Matrix<double, 9, 6> input = Eigen::Matrix<double, 9, 6>::Zero();
        input.block<3, 3>(0, 0) = input.block<3, 3>(3, 3) = rotation;
        input.block<3, 3>(3, 0) = skew(velocity) * rotation;
        input.block<3, 3>(6, 0) = skew(position) * rotation;
        Matrix15 transition = Matrix15::Identity();
        transition.block<3, 3>(3, 0) = skew(gravity) * dt;
        transition.block<3, 3>(6, 0) = skew(gravity) * (dt * dt / 2);
        transition.block<3, 3>(6, 3) = Matrix3d::Identity() * dt;
        transition.block<9, 6>(0, 9) = -input * dt;
        Matrix15 half;
        half.noalias() = transition * covariance;
        covariance.noalias() = half * transition.transpose();
        Eigen::Matrix<double, 6, 1> noise;
        noise << 4e-6, 4e-6, 4e-6, 4e-4, 4e-4, 4e-4;
        covariance.topLeftCorner<9, 9>().noalias() +=
            input * (noise * dt).asDiagonal() * input.transpose();
        covariance.diagonal().segment<3>(9).array() += 1e-8 * dt;
        covariance.diagonal().tail<3>().array() += 1e-6 * dt;

        const Vector3d gained = (rotation * (accel - accel_bias) + gravity) * dt;
        position += (velocity + gained / 2) * dt;
        velocity += gained;
        rotation *= rotation_of((gyro - gyro_bias) * dt);
    }

    void update(const Vector3d &anchor, double range) {
        const double distance = (position - anchor).norm();
        const Vector3d sight = (position - anchor) / distance;
        Vector15 jacobian = Vector15::Zero();
        jacobian.head<3>() = position.cross(sight);
        jacobian.segment<3>(6) = sight;
        const Vector15 cross = covariance * jacobian;
        const Vector15 gain = cross / (jacobian.dot(cross) + 0.05 * 0.05);
        covariance.noalias() -= gain * cross.transpose();
        const Vector15 error = gain * (range - distance);
        const Matrix3d turn = rotation_of(error.head<3>());
        const Matrix3d left_jacobian = Matrix3d::Identity() + skew(error.head<3>()) / 2;
        rotation = turn * rotation;
        velocity = turn * velocity + left_jacobian * error.segment<3>(3);
        position = turn * position + left_jacobian * error.segment<3>(6);
        gyro_bias += error.segment<3>(9);
        accel_bias += error.tail<3>();
    }

    void symmetrise() {
        covariance = ((covariance + covariance.transpose()) / 2).eval();
    }

    const Vector3d &place() const {
        return position;
    }

  private:
    Matrix3d rotation;
    Vector3d velocity, position, gyro_bias = Vector3d::Zero(), accel_bias = Vector3d::Zero();
    Matrix15 covariance = Matrix15::Identity() * 1e-3;
};

} // namespace

// It applies a range at the sample before it, which spares it the extra step that we take.
void eigen_filter_run(const flight *input, double position[3]) {
    Filter filter(*input);
    for (const flight_cycle *cycle = input->cycles; cycle < input->cycles + input->count; cycle++) {
        for (int k = 0, a = 0; k < CYCLE_SAMPLES; k++) {
            filter.step(Vector3d(cycle->gyro[k]), Vector3d(cycle->accel[k]), SAMPLE_NS * 1e-9);
            for (; a < FLIGHT_ANCHORS && input->range_ns[a] / SAMPLE_NS == k; a++)
                filter.update(Vector3d(input->anchors[a]), cycle->ranges[a]);
        }
        filter.symmetrise();
    }
    Eigen::Map<Vector3d> result(position);
    result = filter.place();
}
