//! The README's chart.

use std::path::Path;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::cell::Job;
use crate::measure::Outcome;
use crate::report::geometric_mean;
use crate::{raid6, xor};

/// A row of the summary, and its label, which follows the name of the template that ran.
type Series = [(&'static str, &'static str); 4];

const XOR: Series = [
    ("guard", "FPU guard included: 4 KiB, hot, 1-11 sources"),
    ("enabled", "the same, after assume_all_cpus_enabled"),
    ("avx-guard", "guard included, against Linux-style AVX alone"),
    ("grid", "no guard: 512 B-1 MiB, hot and cold, 1-32 sources"),
];

const RAID6: Series = [
    ("raid6-guard", "FPU guard included: 4 KiB, hot, 2-14 data blocks"),
    ("raid6-hot", "no guard: 4 and 64 KiB, hot"),
    ("raid6-guard avx2", "guard included, against AVX2 peers alone"),
    ("raid6-cold", "no guard: 4 and 64 KiB, cold"),
];

const COLOURS: [RGBColor; 4] = [
    RGBColor(0x00, 0x72, 0xB2),
    RGBColor(0x56, 0xB4, 0xE9),
    RGBColor(0x00, 0x9E, 0x73),
    RGBColor(0xE6, 0x9F, 0x00),
];

const BAR: f64 = 0.22;

pub fn draw(xor: &[Outcome<xor::Job>], raid6: &[Outcome<raid6::Job>], path: &Path) -> Result<()> {
    let canvas = SVGBackend::new(path, (880, 840)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (upper, lower) = canvas.split_vertically(420);
    panel(&upper, "XOR against the best of ISA-L, rusty_erasure and Linux-style loops", XOR, xor)?;
    panel(&lower, "RAID 6 against the best of ISA-L, rusty_erasure and Linux", RAID6, raid6)?;
    Ok(canvas.present()?)
}

fn panel<J: Job>(
    canvas: &DrawingArea<SVGBackend<'_>, Shift>,
    caption: &str,
    series: Series,
    outcomes: &[Outcome<J>],
) -> Result<()> {
    let in_row = |row| outcomes.iter().filter(move |it| J::row(&it.cell) == row);
    let mean =
        |row, job| geometric_mean(in_row(row).filter(|it| it.cell.job == job).map(|it| it.ratio));
    let all = series.iter().flat_map(|series| J::iter().filter_map(|job| mean(series.0, job)));
    // The legend goes above the bars.
    let top = (all.fold(1.0, f64::max) * 1.6).ceil();

    let font = |size| ("sans-serif", size).into_font();
    let mut chart = ChartBuilder::on(canvas)
        .caption(caption, font(21))
        .margin(12)
        .x_label_area_size(30)
        .y_label_area_size(56)
        .build_cartesian_2d(-0.5..3.5, 0.0..top)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .label_style(font(18))
        .x_labels(4)
        .x_label_formatter(&|&x| {
            J::iter().nth(x as usize).map_or(String::new(), |job| job.to_string())
        })
        .y_labels(top as usize + 1)
        .y_label_formatter(&|y| format!("{y}x"))
        .y_desc("speed-up (geometric mean)")
        .draw()?;

    for (place, (row, label), colour) in itertools::izip!([-1.5, -0.5, 0.5, 1.5], series, COLOURS) {
        let Some(Outcome { ran, .. }) = in_row(row).next() else { continue };
        let bars = (0..)
            .zip(J::iter())
            .filter_map(|(x, job)| Some((f64::from(x) + place * BAR, mean(row, job)?)));
        let half = BAR / 2.0 - 0.01;
        chart
            .draw_series(
                bars.clone().map(|(x, y)| {
                    Rectangle::new([(x - half, 0.0), (x + half, y)], colour.filled())
                }),
            )?
            .label(format!("{ran}, {label}"))
            .legend(move |(x, y)| Rectangle::new([(x, y - 6), (x + 14, y + 6)], colour.filled()));
        let above = font(16).color(&BLACK).pos(Pos::new(HPos::Center, VPos::Bottom));
        chart.draw_series(
            bars.map(|(x, y)| Text::new(format!("{y:.2}x"), (x, y + 0.06), above.clone())),
        )?;
    }
    chart.draw_series([PathElement::new([(-0.5, 1.0), (3.5, 1.0)], BLACK.mix(0.6))])?;
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(font(17))
        .draw()?;
    Ok(())
}
