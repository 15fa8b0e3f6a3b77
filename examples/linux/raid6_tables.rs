//! The tables of GF(2^8) that `raid6_pq.ko` exports, computed at compile time.
//!
//! raid-xor needs none of them. Linux's async_tx and its drivers import them, for DMA engines that
//! can compute Q. A few entries have no meaning, and hold what Linux's do.

#![allow(non_upper_case_globals, reason = "the names are Linux's")]

/// Linux's header promises this alignment.
#[repr(C, align(256))]
struct Table<T>([T; 256]);

/// An array whose entry `$index` is `$entry`: `core::array::from_fn`, which is not `const`.
macro_rules! array {
    ($len:literal, $blank:expr, |$index:ident| $entry:expr) => {{
        let (mut array, mut $index) = ([$blank; $len], 0);
        while $index < $len {
            array[$index] = $entry;
            $index += 1;
        }
        array
    }};
}

/// How many powers of 2 there are: every byte but 0 is one.
const ORDER: usize = 255;

/// 2 to the power of the index. The last entry is 0.
#[no_mangle]
static raid6_gfexp: Table<u8> = {
    let (mut powers, mut power, mut exponent) = ([0; 256], 1_u8, 0);
    while exponent < ORDER {
        powers[exponent] = power;
        // The field's polynomial is 0x11d.
        power = (power << 1) ^ ((power >> 7) * 0x1d);
        exponent += 1;
    }
    Table(powers)
};

/// The inverse of `raid6_gfexp`, so that entry 0 is 255.
#[no_mangle]
static raid6_gflog: Table<u8> = {
    let (mut logarithms, mut exponent) = ([0; 256], 0);
    while exponent < 256 {
        logarithms[raid6_gfexp.0[exponent] as usize] = exponent as u8;
        exponent += 1;
    }
    Table(logarithms)
};

/// 1 divided by the index. Entry 0 is 0.
#[no_mangle]
static raid6_gfinv: Table<u8> = Table(array!(256, 0, |a| match a {
    0 => 0,
    _ => raid6_gfexp.0[(ORDER - raid6_gflog.0[a] as usize) % ORDER],
}));

/// 1 divided by one more than `raid6_gfexp`'s entry.
#[no_mangle]
static raid6_gfexi: Table<u8> =
    Table(array!(256, 0, |exponent| raid6_gfinv.0[raid6_gfexp.0[exponent] as usize ^ 1]));

/// The product of the two indices.
#[no_mangle]
static raid6_gfmul: Table<[u8; 256]> =
    Table(array!(256, [0; 256], |a| array!(256, 0, |b| match (a, b) {
        (0, _) | (_, 0) => 0,
        _ => raid6_gfexp.0[(raid6_gflog.0[a] as usize + raid6_gflog.0[b] as usize) % ORDER],
    })));

/// The products of the first index with each low nibble, and then with each high one.
#[no_mangle]
static raid6_vgfmul: Table<[u8; 32]> =
    Table(array!(256, [0; 32], |a| array!(32, 0, |b| match b {
        0..16 => raid6_gfmul.0[a][b],
        _ => raid6_gfmul.0[a][(b - 16) << 4],
    })));
