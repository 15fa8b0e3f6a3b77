//! Installs Debian packages: unasked only as root or in CI.

use std::sync::Once;
use std::time::{Duration, Instant};

use anyhow::Result;
use xshell::{Cmd, cmd};

use super::{capture, shell};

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
    let apt =
        || cmd!(sh, "env {launcher...} env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq");
    eprintln!("installing {}", packages.join(" "));
    // One unreachable source fails the update, though the lists that matter may be fine.
    when_unlocked(|| apt().arg("update")).unwrap_or_else(|error| eprintln!("warning: {error:#}"));
    when_unlocked(|| apt().args(["install", "-y", "--no-install-recommends"]).args(packages))
}

/// Tries again while another program holds a lock. apt itself can wait for only one of its three.
fn when_unlocked<'a>(apt: impl Fn() -> Cmd<'a>) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(600);
    let notice = Once::new();
    loop {
        match capture(apt()) {
            Err(error)
                if error.to_string().contains("Could not get lock")
                    && Instant::now() < deadline =>
            {
                notice.call_once(|| eprintln!("waiting for apt's lock"));
                std::thread::sleep(Duration::from_secs(2));
            }
            outcome => return outcome.map(drop),
        }
    }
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
