//! `cargo xtask sanitizer-test`: Miri and the sanitizers must find nothing wrong with the crate.

use std::env;

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell};

use crate::setup::toolchain::Toolchain;
use crate::setup::{capture, require_x86_64_linux, root, shell};
use crate::test_log::TestLog;
use crate::{arch, report, users};

const CHECKED: [&str; 3] = ["--bin", "checked", "--features=std"];

pub fn run() -> Result<()> {
    let sh = shell()?;
    for sanitizer in ["address", "memory", "thread"] {
        let outcome = finds_only_real_faults(|| sanitized(&sh, sanitizer), "Sanitizer: ");
        report::case(&format!("a user's test, under the {sanitizer} sanitizer"), outcome);
    }

    let nightly = Toolchain::with_miri();
    let under_miri = |title: &str, case: &dyn Fn(&Toolchain) -> Result<String>| match &nightly {
        Ok(nightly) => report::case(title, case(nightly)),
        Err(error) => report::stopped(title, error),
    };
    under_miri("a user's test, under Miri", &|nightly| {
        let run = || Ok(miri(&sh, nightly, "run")?.args(users::MANIFEST).args(CHECKED));
        finds_only_real_faults(run, "Undefined Behavior")
    });
    under_miri("the portable logic, under Miri", &|nightly| {
        let tests = ["--locked", "--package", "raid-xor", "--lib", "--test", "portable"];
        Ok(TestLog::of(miri(&sh, nightly, "test")?.args(tests))?.to_string())
    });
    // Miri finds no CPU features, so only templates that need none can run there.
    for target in [arch::ARM, arch::S390X] {
        under_miri(&format!("a kernel's jobs, under Miri as {target}"), &|nightly| {
            let run = miri(&sh, nightly, "run")?.args(users::MANIFEST).args(["--bin=interpreted"]);
            let run = run.args(["--target", target]);
            capture(run.env("MIRI_NO_STD", "1").env("RUSTFLAGS", "-Cpanic=abort"))
        });
    }
    Ok(())
}

/// `run` must pass, and must print `complaint` when the program commits faults on purpose.
fn finds_only_real_faults<'a>(
    run: impl Fn() -> Result<Cmd<'a>>,
    complaint: &str,
) -> Result<String> {
    capture(run()?)?;
    let control = capture(run()?.args(["--", "faulty"]));
    let complains = control.is_err_and(|error| error.to_string().contains(complaint));
    ensure!(complains, "it does not notice a deliberate fault");
    Ok(String::new())
}

fn sanitized<'a>(sh: &'a Shell, sanitizer: &str) -> Result<Cmd<'a>> {
    require_x86_64_linux("this sanitizer")?;
    let toolchain = Toolchain::pinned()?;
    let cargo = (toolchain.cargo(sh).arg("run").args(users::MANIFEST).args(CHECKED))
        .args(["--quiet", "--target", "x86_64-unknown-linux-gnu", "--target-dir"])
        .arg(root().join("target/users").join(sanitizer))
        .env("RUSTFLAGS", format!("-Zsanitizer={sanitizer}"))
        .env("RUSTC_BOOTSTRAP", "1");
    // The other two report false faults in a standard library that is not instrumented.
    if sanitizer == "address" { Ok(cargo) } else { toolchain.build_std(cargo, "std") }
}

fn miri<'a>(sh: &'a Shell, nightly: &Toolchain, subcommand: &str) -> Result<Cmd<'a>> {
    // Not every install of rustup has a proxy for `cargo-miri`.
    let own = nightly.program("cargo-miri").with_file_name("");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([own].into_iter().chain(env::split_paths(&path)))?;
    Ok((nightly.cargo(sh).args(["miri", subcommand, "--target-dir"]).arg(root().join("target")))
        .env_remove("RUSTC")
        .env("PATH", path)
        .env("MIRI_LIB_SRC", nightly.source()?))
}
