//! The test case, as `key=word,word` items that xtask writes into the image.

const MARKER: &[u8] = b"<command line>";

static COMMAND_LINE: [u8; 256] = {
    let mut line = [b' '; 256];
    line.split_at_mut(MARKER.len()).0.copy_from_slice(MARKER);
    line
};

/// The words given for `key`.
pub fn words(key: &'static str) -> impl Iterator<Item = &'static str> {
    // The compiler must not assume that the line still holds the marker.
    let line = core::str::from_utf8(core::hint::black_box(&COMMAND_LINE)).unwrap();
    let value = line.split(' ').find_map(|item| item.strip_prefix(key)?.strip_prefix('='));
    value.unwrap_or_default().split_terminator(',')
}

/// Whether the case asks for this step of set-up.
pub fn set_up_with(word: &str) -> bool {
    words("setup").any(|given| given == word)
}
