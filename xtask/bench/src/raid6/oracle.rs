//! The jobs as plain loops, which share no code with ours.

use rusty_erasure::gf::{inv, mul};

use super::cells::{Cell, Job, lost, updated};

/// Data block `index`'s coefficient in Q.
pub fn coefficient(index: usize) -> u8 {
    (0..index).fold(1, |power, _| mul(power, 2))
}

pub fn run(cell: &Cell, buffers: &mut [Vec<u8>]) {
    let [data @ .., p, q] = buffers else { unreachable!("every job has P and Q") };
    let add = |index: usize, block: &[u8], [p, q]: [&mut [u8]; 2]| {
        let factor = coefficient(index);
        let products: [u8; 256] = std::array::from_fn(|byte| mul(factor, byte as u8));
        for (&byte, p, q) in itertools::izip!(block, p, q) {
            *p ^= byte;
            *q ^= products[usize::from(byte)];
        }
    };
    match cell.job {
        Job::Generate | Job::Check => {
            p.fill(0);
            q.fill(0);
            data.iter().enumerate().for_each(|(index, block)| add(index, block, [p, q]));
        }
        Job::Update => data.iter().for_each(|block| add(updated(cell), block, [p, q])),
        Job::Recover => {
            // What is left of P and Q without the survivors is the lost blocks' share of them.
            let ([x, y], mut p, mut q) = (lost(cell), p.clone(), q.clone());
            for index in (0..data.len()).filter(|index| ![x, y].contains(index)) {
                add(index, &data[index], [&mut p, &mut q]);
            }
            let (of_x, of_y) = (coefficient(x), coefficient(y));
            for at in 0..cell.len {
                data[x][at] = mul(mul(of_y, p[at]) ^ q[at], inv(of_x ^ of_y));
                data[y][at] = data[x][at] ^ p[at];
            }
        }
    }
}
