//! `println!` on the serial port.

use core::fmt;

use crate::{Board, Machine};

pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(Board::put_byte);
        Ok(())
    }
}

macro_rules! println {
    ($($argument:tt)*) => {{
        use core::fmt::Write;
        _ = writeln!($crate::console::Console, $($argument)*);
    }};
}
