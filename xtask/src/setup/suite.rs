//! Unpacks Debian packages into a folder, without installing them or changing apt's own state.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use xshell::{Cmd, Shell, cmd};

use crate::report::Skip;

/// The package lists of one suite, from the mirror that the system uses. It needs no root.
pub struct Suite {
    sh: Shell,
    /// apt's settings, lists and downloads.
    folder: TempDir,
}

impl Suite {
    /// The name of the system's own suite, such as `bookworm`.
    pub fn system_name() -> Result<String> {
        let sh = Shell::new()?;
        let script = ". /etc/os-release && echo $VERSION_CODENAME";
        Ok(cmd!(sh, "sh -c {script}").read()?)
    }

    /// Fetches the lists of `name`, such as `bookworm-backports`. If the system has no apt, or its
    /// mirror no such suite, the error skips the case.
    pub fn open(name: &str) -> Result<Self> {
        let suite = Self { sh: Shell::new()?, folder: tempfile::tempdir()? };
        let (sh, folder) = (&suite.sh, suite.folder.path());
        sh.change_dir(folder);
        sh.write_file("sources.list", format!("deb {} {name} main\n", system_mirror(sh)?))?;
        sh.create_dir("lists/partial")?;
        // The system's hooks would tidy the system's caches, and apt's own user cannot write here.
        let settings = format!(
            "#clear APT::Update;
             APT::Sandbox::User root;
             Dir::Etc {{ SourceList {:?}; SourceParts \"-\"; }};
             Dir::State {{ Lists {:?}; Status \"/dev/null\"; }};
             Dir::Cache {folder:?};\n",
            folder.join("sources.list"),
            folder.join("lists"),
        );
        sh.write_file("apt.conf", settings)?;
        if suite.apt("apt-get").args(["update", "--error-on=any"]).run().is_err() {
            bail!(Skip::Missing(format!("cannot fetch the suite {name}")));
        }
        Ok(suite)
    }

    /// Unpacks the files of `packages`, but not of what they depend on, with `root` as `/`.
    pub fn unpack(&self, packages: &[&str], root: &Path) -> Result<()> {
        let sh = &self.sh;
        let downloads = tempfile::tempdir_in(&self.folder)?;
        let _inside = sh.push_dir(&downloads);
        self.apt("apt-get").arg("download").args(packages).run()?;
        sh.create_dir(root)?;
        for archive in sh.read_dir(&downloads)? {
            cmd!(sh, "dpkg-deb --extract {archive} {root}").quiet().run()?;
        }
        Ok(())
    }

    /// `apt-get` or `apt-cache`, seeing only this suite.
    pub fn apt(&self, program: &str) -> Cmd<'_> {
        let settings = self.folder.path().join("apt.conf");
        cmd!(self.sh, "{program} -qq --config-file {settings}").quiet()
    }
}

/// Where the system gets its own suite.
fn system_mirror(sh: &Shell) -> Result<String> {
    let no_mirror = || Skip::Missing("needs apt, with a mirror of Debian".into());
    which::which("apt-get").ok().with_context(no_mirror)?;
    let release = format!("Release: {}", Suite::system_name()?);
    let mirrors = cmd!(sh, "apt-get indextargets --no-release-info --format '$(REPO_URI)'")
        .args([&release, "Component: main"])
        .read()?;
    Ok(mirrors.lines().next().with_context(no_mirror)?.to_owned())
}
