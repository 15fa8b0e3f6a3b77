//! Stands in for `std` on the soft-float target, which has none, so that raid-xor's `shim` builds
//! there. The benchmark wants its guards. Only its clock needs `std`, and nothing calls that.

#![no_std]

pub mod time {
    pub struct Instant;

    impl Instant {
        pub fn now() -> Self {
            panic!("this target has no clock")
        }

        pub fn elapsed(&self) -> core::time::Duration {
            panic!("this target has no clock")
        }
    }
}
