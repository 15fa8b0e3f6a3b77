//! Runs the demo on files called `disk 0`, `disk 1` and so on.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// All that one run printed.
pub struct Run {
    succeeded: bool,
    pub text: String,
}

impl Run {
    /// Fails unless it succeeded, and printed all of `parts`.
    #[track_caller]
    pub fn passes_with(&self, parts: &[&str]) -> &str {
        assert!(self.succeeded && self.text.contains("parity is right"), "{}", self.text);
        self.has(parts)
    }

    /// Fails unless it failed, and printed all of `parts`. Returns the error's line.
    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) -> &str {
        assert!(!self.succeeded && !self.text.contains("parity is right"), "{}", self.text);
        let error = self.has(parts).lines().last().and_then(|line| line.strip_prefix("error: "));
        error.unwrap_or_else(|| panic!("no error ends this:\n{}", self.text))
    }

    #[track_caller]
    fn has(&self, parts: &[&str]) -> &str {
        for part in parts {
            assert!(self.text.contains(part), "no {part:?} in:\n{}", self.text);
        }
        &self.text
    }
}

/// A new folder with these members in it, and their names.
pub fn write(members: &[impl AsRef<[u8]>]) -> (TempDir, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let names: Vec<_> = (0..members.len()).map(|index| format!("disk {index}")).collect();
    for (name, bytes) in names.iter().zip(members) {
        fs::write(folder.path().join(name), bytes.as_ref()).unwrap();
    }
    (folder, names)
}

pub fn command(folder: &Path, arguments: &[impl AsRef<str>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask-demo"));
    command.arg("demo").args(arguments.iter().map(AsRef::as_ref)).current_dir(folder);
    command
}

pub fn demo_in(folder: &Path, arguments: &[impl AsRef<str>]) -> Run {
    let output = command(folder, arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Run { succeeded: output.status.success(), text }
}

/// Runs it on members of these contents, which it must leave as they are.
pub fn demo(members: &[impl AsRef<[u8]>]) -> Run {
    let (folder, names) = write(members);
    let run = demo_in(folder.path(), &names);
    for (name, bytes) in names.iter().zip(members) {
        assert!(fs::read(folder.path().join(name)).unwrap() == bytes.as_ref(), "{name} changed");
    }
    run
}
