//! The files and devices that the user named.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// A file or device, open for reading. It prints as its path.
pub struct Member {
    path: PathBuf,
    file: File,
    pub len: u64,
}

impl Member {
    /// Refuses a file that is named twice, by whatever links: it would cancel itself out.
    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut seen = HashMap::new();
        let open = |path| {
            let path: &Path = path;
            let (member, identity) =
                Self::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            if let Some(earlier) = seen.insert(identity, path) {
                bail!("{} and {member} are the same file", earlier.display());
            }
            Ok(member)
        };
        paths.iter().map(PathBuf::as_path).map(open).collect()
    }

    fn open(path: &Path) -> Result<(Self, Identity)> {
        let metadata = fs::metadata(path)?;
        ensure!(!metadata.is_dir(), "it is a directory");
        let identity = identify(path, &metadata)?;
        let mut file = File::open(path)?;
        // A block device's metadata gives no length.
        let len = file.seek(SeekFrom::End(0))?;
        Ok((Self { path: path.to_owned(), file, len }, identity))
    }

    /// Fills `buffer` from byte `start`.
    pub fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.read_exact(buffer))
            .with_context(|| format!("cannot read {self} at byte {start}"))
    }

    /// Up to `len` bytes from byte `start`: fewer if the member ends first.
    pub fn peek(&self, start: u64, len: usize) -> Result<Vec<u8>> {
        let start = start.min(self.len);
        let mut bytes = vec![0; (self.len - start).min(len as u64) as usize];
        self.read_at(start, &mut bytes)?;
        Ok(bytes)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

/// A device's number, and for a file on that device its inode.
#[cfg(unix)]
type Identity = (u64, Option<u64>);

#[cfg(unix)]
fn identify(_: &Path, metadata: &Metadata) -> Result<Identity> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let kind = metadata.file_type();
    // Opening a pipe would wait for a writer.
    ensure!(!kind.is_fifo(), "it is a pipe, and a member must be a file or a device");
    Ok(if kind.is_block_device() {
        (metadata.rdev(), None)
    } else {
        (metadata.dev(), Some(metadata.ino()))
    })
}

#[cfg(not(unix))]
type Identity = PathBuf;

#[cfg(not(unix))]
fn identify(path: &Path, _: &Metadata) -> Result<Identity> {
    Ok(fs::canonicalize(path)?)
}
