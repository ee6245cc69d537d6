//! From a measurement to a feature's value.

/// 0 up to `low`, 1 from `high`, and a straight line between.
pub fn ramp(value: f32, low: f32, high: f32) -> f32 {
    ((value - low) / (high - low)).clamp(0.0, 1.0)
}
