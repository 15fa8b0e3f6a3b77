//! Linux md's members. The formats are laid out in Linux's `include/uapi/linux/raid/md_p.h`.

mod array;
mod probe;
mod superblock;
mod v0_90;
mod v1;

pub use array::Array;
