//! Linux md's members. The formats are laid out in Linux's `include/uapi/linux/raid/md_p.h`, and
//! `drivers/md/md.c` and `raid5.c` decide what md accepts.

mod array;
mod bitmap;
mod excuse;
mod partitions;
mod probe;
mod superblock;
mod v0_90;
mod v1;

pub use array::Array;
pub use excuse::Excuse;
