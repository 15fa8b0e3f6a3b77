//! Arithmetic on bytes as the field GF(2^8), with Linux's polynomial.
//!
//! To add is to XOR. To double is to shift left, and to XOR in [`REDUCTION`] if a bit fell out.
//! Doubling 1 again and again gives all 255 bytes but zero, so each has a logarithm.

/// The polynomial 0x11d without its top bit.
pub(crate) const REDUCTION: u8 = 0x1D;

/// How many different powers 2 has, and so the most data blocks that Q can tell apart.
pub(super) const ORDER: usize = 255;

pub(super) const fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * REDUCTION)
}

static POWERS: [u8; ORDER] = {
    let (mut powers, mut exponent) = ([1; ORDER], 1);
    while exponent < ORDER {
        powers[exponent] = double(powers[exponent - 1]);
        exponent += 1;
    }
    powers
};

static LOGARITHMS: [u8; 256] = {
    let (mut logarithms, mut exponent) = ([0; 256], 0);
    while exponent < ORDER {
        logarithms[POWERS[exponent] as usize] = exponent as u8;
        exponent += 1;
    }
    logarithms
};

/// 2 to this power, which is the coefficient of the data block with that index.
#[inline]
pub(super) fn power(exponent: usize) -> u8 {
    POWERS[exponent % ORDER]
}

/// The power of 2 that `dividend / divisor` is. Neither may be zero.
#[inline]
pub(super) fn log_of_quotient(dividend: u8, divisor: u8) -> usize {
    let log = |byte: u8| usize::from(LOGARITHMS[usize::from(byte)]);
    (ORDER + log(dividend) - log(divisor)) % ORDER
}

/// Neither may be zero.
#[inline]
pub(super) fn divide(dividend: u8, divisor: u8) -> u8 {
    power(log_of_quotient(dividend, divisor))
}

/// For building tables at compile time.
pub(crate) const fn multiply(mut left: u8, mut right: u8) -> u8 {
    let mut product = 0;
    while right != 0 {
        product ^= left * (right & 1);
        (left, right) = (double(left), right >> 1);
    }
    product
}

/// What a shuffle instruction needs to multiply by one factor: its products with each low nibble,
/// and with each high nibble. Its product with a byte is the sum of one of each.
pub(crate) type NibbleTables = [[u8; 16]; 2];

/// The tables of every factor.
#[allow(dead_code, clippy::allow_attributes, reason = "some architectures have no vector loop")]
pub(crate) const fn nibble_tables() -> [NibbleTables; 256] {
    let (mut tables, mut entry) = ([[[0; 16]; 2]; 256], 0);
    while entry < 256 * 16 {
        let (factor, nibble) = (entry / 16, entry % 16);
        tables[factor][0][nibble] = multiply(factor as u8, nibble as u8);
        tables[factor][1][nibble] = multiply(factor as u8, (nibble as u8) << 4);
        entry += 1;
    }
    tables
}

#[allow(dead_code, clippy::allow_attributes, reason = "x86 keeps them beside its other constants")]
pub(crate) static NIBBLE_TABLES: [NibbleTables; 256] = nibble_tables();

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_undoes_multiplication() {
        assert_eq!([0, 1, 7, 8, 254, 255].map(power), [1, 2, 0x80, 0x1D, 0x8E, 1]);
        for left in (1..=255).step_by(if cfg!(miri) { 127 } else { 1 }) {
            for right in 1..=255 {
                assert_eq!(divide(multiply(left, right), right), left);
            }
        }
    }
}
