//! A module that uses raid-xor, and compares each usable template with the kernel's own XOR.

mod compare;
mod linux_fpu;

use kernel::prelude::*;

module! {
    type: RaidXorTest,
    name: "raid_xor_test",
    description: "Compares raid-xor with the kernel's own XOR",
    license: "Dual MIT/GPL",
}

struct RaidXorTest;

impl kernel::Module for RaidXorTest {
    fn init(_: &'static ThisModule) -> Result<Self> {
        // This is all that a module needs before it calls the jobs.
        pr_info!("{}\n", raid_xor::arch_xor_init::<linux_fpu::LinuxFpu>());

        for template in raid_xor::xor_templates() {
            raid_xor::xor_force(template);
            compare::with_the_kernel()?;
            pr_info!("agrees: {}\n", template.name());
        }
        Ok(Self)
    }
}
