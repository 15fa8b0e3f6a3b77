//! Linux's own KUnit tests of XOR and RAID 6, in User-Mode Linux.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::guest::{Guest, Job, Log};
use super::host;
use super::module::Module;
use crate::report::Skip;

/// A module's KUnit suite, and the files that hold the modules to try it on.
#[derive(Clone, Copy)]
pub struct Suite<'a> {
    pub guest: &'a Guest,
    pub module: Module,
    pub ours: &'a [PathBuf],
}

impl Suite<'_> {
    pub fn must_pass(self, template: &str) -> Result<String> {
        if !host::usable_templates(self.module).contains(&template) {
            self.must_refuse(template)?;
            bail!(Skip::Impossible("this CPU cannot run it, and the module refuses it".into()));
        }
        let (name, suite) = (self.module.name(), self.module.stem());
        let log = self.run("test", &[format!("/ours/{name}.ko template={template}")])?;
        log.require_line(&format!("{name}: using {template}, as template= asks"))?;
        log.require_line(&format!("    ok 1 {suite}_test"))?;
        log.require_line(&format!("ok 1 {suite}"))?;
        Ok(String::new())
    }

    pub fn must_fail(self) -> Result<String> {
        let (name, suite) = (self.module.name(), self.module.stem());
        let log = self.run("test", &[format!("/ours/{name}.ko")])?;
        log.require_line(&format!("    not ok 1 {suite}_test"))?;
        Ok(format!("fails {suite}_test"))
    }

    /// The module must not load, and must say what would do.
    pub fn must_refuse(self, template: &str) -> Result<String> {
        let name = self.module.name();
        let log = self.boot(&format!("! insmod /ours/{name}.ko template={template}"))?;
        let mut usable = host::usable_templates(self.module);
        let mut listed = log.find_all(&format!(r"^{name}:    (\S+)$"))?;
        // busybox tries a second system call when the first fails.
        listed.sort_unstable();
        listed.dedup();
        usable.sort_unstable();
        log.require(listed == usable, &format!("it should have listed {usable:?}"))?;
        Ok("is refused".into())
    }

    /// Runs the suite's `test` or its `benchmark`, once for each of `insmod`'s arguments in `loads`.
    pub fn run(self, case: &str, loads: &[String]) -> Result<Log> {
        let (name, suite) = (self.module.name(), self.module.stem());
        let mut script =
            format!("printf {suite}.{suite}_{case} >/sys/module/kunit/parameters/filter_glob\n");
        for load in loads {
            script += &format!("insmod {load}; insmod /modules/{suite}_kunit.ko\n");
            script += &format!("rmmod {suite}_kunit; rmmod {name}\n");
        }
        self.boot(&script)
    }

    fn boot(self, script: &str) -> Result<Log> {
        self.guest.run(&Job { cpu: "host", ours: self.ours, disks: &[], script })
    }
}
