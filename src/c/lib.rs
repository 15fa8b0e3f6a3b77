//! The C interface. `raid_xor.h` documents it, and a test holds the two together.

#![no_std]

mod arguments;
mod callbacks;
mod guard;
mod guard_slot;
#[cfg(feature = "hosted")]
mod in_place;
mod init;
#[cfg(feature = "hosted")]
mod isa_l;
mod jobs;
mod raid6;
#[cfg(target_arch = "x86")]
mod relays;
mod report;
mod status;
mod templates;

pub use guard::*;
pub use init::*;
#[cfg(feature = "hosted")]
pub use isa_l::*;
pub use jobs::*;
pub use raid6::*;
#[cfg(target_arch = "x86")]
pub use relays::*;
pub use report::{raid_xor_raid6_report, raid_xor_report};
pub use status::*;
pub use templates::*;

#[cfg(all(
    feature = "freestanding",
    any(
        target_feature = "sse",
        target_feature = "neon",
        target_feature = "zve32x",
        target_feature = "lsx",
        target_feature = "altivec"
    )
))]
compile_error!(
    "use a soft-float target, and no flag that enables vector instructions: the compiler would use \
     vector registers outside the guard"
);

/// Nothing reaches this: `cargo xtask staticlib` compiles a panic to a trap instruction.
#[cfg(all(feature = "freestanding", not(panic = "unwind")))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
