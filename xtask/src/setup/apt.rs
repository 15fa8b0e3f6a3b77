//! Installs Debian packages: unasked only as root or in CI.

use anyhow::Result;
use xshell::cmd;

use super::shell;

/// Tries to install `packages`, unless there is no apt, no right to use it, or no consent.
pub fn install(packages: &[&str]) -> Result<()> {
    if which::which("apt-get").is_err() {
        return Ok(());
    }
    let sh = shell()?;
    let launcher: &[&str] = if cmd!(sh, "id -u").read()? == "0" {
        &[]
    } else if which::which("sudo").is_err() {
        return Ok(());
    } else if std::env::var("CI").is_ok_and(|value| value == "true" || value == "1") {
        &["sudo", "--non-interactive"]
    } else if user_agrees(packages) {
        &["sudo"]
    } else {
        return Ok(());
    };
    let apt = || {
        cmd!(sh, "env {launcher...} env DEBIAN_FRONTEND=noninteractive").args([
            "apt-get",
            "-qq",
            "-o",
            "DPkg::Lock::Timeout=600",
        ])
    };
    // `update` cannot wait for its own lock. Whoever holds that is refreshing the lists already.
    apt().arg("update").ignore_status().run()?;
    let install = apt().args(["install", "-y", "--no-install-recommends"]).args(packages);
    Ok(install.ignore_stdout().run()?)
}

/// Asks on the terminal itself, as output may be piped. With no terminal the answer is no.
fn user_agrees(packages: &[&str]) -> bool {
    #[cfg(unix)]
    if let Ok(terminal) = std::fs::File::options().read(true).write(true).open("/dev/tty") {
        let question = format!("Install {} with sudo apt-get?", packages.join(" "));
        return terminal.try_clone().is_ok_and(|input| {
            let terminal = dialoguer::console::Term::read_write_pair(input, terminal);
            let question = dialoguer::Confirm::new().with_prompt(question).default(true);
            question.interact_on(&terminal).unwrap_or(false)
        });
    }
    false
}
