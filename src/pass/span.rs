//! Byte ranges, and how they are cut up.

use core::mem::MaybeUninit;

/// A cache line, and the widest fixed-size vector. Pieces are cut at multiples of it.
pub(crate) const LINE: usize = 64;

/// From this length, one more short piece costs less than accesses that straddle lines.
const ALIGN_FROM: usize = 2048;

/// The first whole line in `room`, which is a line longer than it needs to be. Aligning a frame
/// instead would take more stack.
#[inline]
pub(crate) fn first_line<const BYTES: usize>(room: &mut MaybeUninit<[u8; BYTES]>) -> *mut u8 {
    let start = room.as_mut_ptr().cast::<u8>();
    start.wrapping_add(start.addr().wrapping_neg() % LINE)
}

/// The same byte offsets in each of a job's buffers. `start <= end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    #[inline]
    pub(crate) const fn whole(len: usize) -> Self {
        Self { start: 0, end: len }
    }

    #[inline]
    pub(crate) const fn len(self) -> usize {
        self.end.wrapping_sub(self.start)
    }

    /// Removes the first `len` bytes, which must be there, and returns them.
    #[inline]
    pub(crate) const fn take(&mut self, len: usize) -> Self {
        let start = self.start;
        self.start = start.wrapping_add(len);
        Self { start, end: self.start }
    }

    /// Removes the first `len` bytes, or all if there are fewer, and returns them unless there were
    /// none.
    #[inline]
    pub(crate) fn take_up_to(&mut self, len: usize) -> Option<Self> {
        let taken = self.take(len.min(self.len()));
        (taken.len() > 0).then_some(taken)
    }

    /// Where the span starts in each buffer, by index, for loops that take their inputs in fixed
    /// registers. Past the last buffer there is no value, and so no instruction to make one.
    #[allow(dead_code, clippy::allow_attributes, reason = "not every architecture has such a loop")]
    #[inline]
    pub(crate) fn starts_in(
        self,
        buffers: &[*const u8],
    ) -> impl Fn(usize) -> MaybeUninit<*const u8> {
        move |index| match buffers.get(index) {
            Some(buffer) => MaybeUninit::new(buffer.wrapping_add(self.start)),
            None => MaybeUninit::uninit(),
        }
    }

    /// Whether it pays to split off a short piece, so that the rest of `buffer` starts on a line.
    #[inline]
    pub(crate) fn wants_aligning(self, buffer: *const u8) -> bool {
        self.skew(buffer) != 0 && self.len() >= ALIGN_FROM
    }

    /// How far into a line the span starts in `buffer`.
    #[inline]
    pub(crate) fn skew(self, buffer: *const u8) -> usize {
        buffer.addr().wrapping_add(self.start) % LINE
    }

    /// The length of a first piece of at most `max` bytes, which must be two lines or more.
    ///
    /// No cut leaves less than a line, so every piece is long enough for any loop.
    #[inline]
    pub(crate) fn first_cut(self, max: usize) -> usize {
        match self.len() {
            all if all <= max => all,
            all if all - max < LINE => all / 2 / LINE * LINE,
            _ => max / LINE * LINE,
        }
    }

    /// Removes the next piece, cut like [`Self::first_cut`]. Long pieces start on a line of `buffer`.
    #[inline]
    pub(crate) fn take_piece(&mut self, max: usize, buffer: *const u8) -> Option<Self> {
        let len = match self.wants_aligning(buffer) {
            true => 2 * LINE - self.skew(buffer),
            false => self.first_cut(max),
        };
        if len > 0 { Some(self.take(len)) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_is_aligned_and_less_than_a_line_in() {
        // An odd size gives the rooms every alignment.
        for room in &mut [MaybeUninit::<[u8; LINE + 1]>::uninit(); LINE] {
            assert_eq!(first_line(room).addr(), room.as_ptr().addr().next_multiple_of(LINE));
        }
    }

    #[test]
    fn pieces_tile_the_span_within_their_bounds() {
        for len in (0..700).chain(2000..2200).step_by(if cfg!(miri) { 61 } else { 1 }).chain([5000])
        {
            for (start, max, skew) in
                [(0, 128, 0), (3, 129, 0), (64, 200, 1), (0, 1024, 63), (7, 4096, 9)]
            {
                let span = Span { start, end: start + len };
                let buffer = core::ptr::without_provenance::<u8>(4096 + skew);
                let (mut next, mut left) = (start, span);
                for (index, piece) in (0..).map_while(|_| left.take_piece(max, buffer)).enumerate()
                {
                    assert_eq!(piece.start, next);
                    assert!(
                        (LINE.min(len).max(1)..=max).contains(&piece.len()),
                        "{piece:?} of {span:?}"
                    );
                    if index > 0 && len >= 2048 {
                        assert_eq!((skew + piece.start) % LINE, 0, "{piece:?} of {span:?}");
                    }
                    next = piece.end;
                }
                assert_eq!(next, span.end);
            }
        }
    }
}
